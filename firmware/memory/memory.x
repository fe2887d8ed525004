/* Included by cortex-m-rt after the board's own map. The firmware (regions.rs) and the misfit
   command both find the regions by these symbols, so a map is the only place with addresses. */

_misfit_key = ORIGIN(KEY);
_misfit_baselines = ORIGIN(BASELINES);
_misfit_baselines_end = ORIGIN(BASELINES) + LENGTH(BASELINES);
_misfit_models = ORIGIN(MODELS);
_misfit_models_end = ORIGIN(MODELS) + LENGTH(MODELS);
/* A map may end the second slot early. */
PROVIDE(_misfit_models_limit = _misfit_models_end);
_misfit_work = ORIGIN(WORK);
_misfit_work_end = ORIGIN(WORK) + LENGTH(WORK);
