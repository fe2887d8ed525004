//! Several sensors in one table.

use super::*;

const ROUNDS: u32 = 1_200;
const SENSORS: [&str; 3] = ["co", "rh", "temp"];

fn date(seconds: u32) -> String {
    format!("2024-01-10T{:02}:{:02}:{:02}Z", seconds / 3_600, seconds / 60 % 60, seconds % 60)
}

/// Every sensor's reading in every round of ten seconds, by time or by sensor.
fn table(top: &str, by_sensor: bool, line: impl Fn(u32, u32, f32) -> String) -> String {
    lines(top, 3 * ROUNDS, |i| {
        let (round, sensor) = if by_sensor { (i % ROUNDS, i / ROUNDS) } else { (i / 3, i % 3) };
        line(10 * round, sensor, reading(round + sensor))
    })
}

#[test]
fn a_long_table_reads_like_the_wide_one() {
    let name = |sensor: u32| SENSORS[sensor as usize];
    let influx = "#datatype,string,long,dateTime,dateTime,double,string,string\n\
                  ,result,table,_start,_time,_value,_field,_measurement\n";
    let newest_first =
        |t, s, _| format!("{},{},{}", date(11_990 - t), name(s), reading(1_199 - t / 10 + s));
    for text in [
        table("Timestamp,TagName,Value\n", false, |t, s, v| format!("{},{},{v}", date(t), name(s))),
        table("entity_id,state,last_changed\n", true, |t, s, v| {
            format!("{},{v},{}", name(s), date(t + s))
        }),
        table("", true, |t, s, v| format!("{};{};{v}", date(t), name(s))),
        table("Zeit;Was;Wert\n", false, |t, s, v| format!("{};{};{v}", date(t + 3 * s), name(s))),
        table("time,tag,value,quality\n", false, |t, s, v| {
            format!("{},{},{v},192", date(t), name(s))
        }),
        table(influx, true, |t, s, v| format!(",,{s},{},{},{v},{},air", date(0), date(t), name(s))),
        table("time,tag,value\n", false, newest_first),
    ] {
        let wanted = Wanted { rate_hz: Some(0.1), ..named("co,rh,temp") };
        let contents = try_read(&text, "", Some(&wanted)).unwrap();
        let expected = (0..ROUNDS).map(|round| [0, 1, 2].map(|sensor| reading(round + sensor)));
        assert_eq!(contents.rows, Vec::from_iter(expected), "{}", &text[..99]);
        assert_eq!(contents.warnings, "");
        let contents = read(&text, "");
        assert_eq!(contents.layout.count, 3, "{}", &text[..99]);
        assert!(contents.warnings.contains("long table"));
        assert_rate(&contents, 0.1);
    }
}

#[test]
fn a_sensor_may_be_named_by_a_number_by_two_columns_or_by_its_turn() {
    let names = |text| read(text, "").layout.names.join(",");
    let numbered =
        table("time,sensor_id,x,y\n", false, |t, s, v| format!("{},{s},{v},{v}", date(t)));
    assert_eq!(names(numbered), "#0 x,#0 y,#1 x,#1 y,#2 x,#2 y");
    let rooms = table("time,field,room,value\n", false, |t, s, v| {
        format!("{},{},{v}", date(t), ["rh,hall", "temp,hall", "temp,lab"][s as usize])
    });
    assert_eq!(names(rooms), "rh hall,temp hall,temp lab");
    assert_eq!(
        names(table("", false, |_, s, v| format!("{},{v}", SENSORS[s as usize]))),
        "co,rh,temp"
    );
    assert_eq!(names(lines("entity_id,state,time\n", 9, |i| format!("co,1,{}", date(i)))), "co");
}

#[test]
fn a_switch_among_the_sensors_is_left_out_as_text() {
    let text = table("entity_id,state,last_changed\n", true, |t, s, v| match s {
        0 => format!("door,on,{}", date(t)),
        _ => format!("{},{v},{}", SENSORS[s as usize], date(t)),
    });
    assert_eq!(read(text, "").layout.names, ["rh", "temp"]);
}

#[test]
fn a_slow_sensor_is_held_and_a_dead_one_is_missing() {
    let text = lines("time,tag,value\n", 200, |i| match i {
        ..100 if i % 5 == 0 => format!("{0},fast,{1}\n{0},slow,{1}", date(i), reading(i)),
        _ => format!("{},fast,{}", date(i), reading(i)),
    });
    let contents = read(&text, "");
    assert_eq!((contents.rows.len(), &contents.rows[9][..]), (200, &[reading(9), reading(5)][..]));
    assert!(contents.rows[199][1].is_nan() && contents.warnings.contains("(slow)"));
    assert_eq!(read(&text, "--columns slow").layout.names, ["slow"]);
    assert_eq!(read(&text, "--columns value").rows.len(), 220);
}

#[test]
fn a_mode_or_a_trial_is_not_a_sensors_name() {
    let mode = |i: u32| ["run", "idle"][i as usize / 50 % 2];
    let modes =
        lines("time,mode,x\n", 400, |i| format!("{},{},{}", date(i / 4), mode(i), reading(i)));
    let trials =
        lines("Time (s),trial,x\n", 100, |i| format!("{},{},{}", i % 50, mode(i), reading(i)));
    let grade = |i: u32| ["L", "M", "H"][(i * i / 7 % 3) as usize];
    let grades = lines("time,type,x,y\n", 400, |i| format!("{},{},1,2", date(i), grade(i)));
    assert_eq!(read(grades, "").layout.names, ["x", "y"]);
    for text in [modes, trials] {
        assert_eq!(read(text, "").layout.names, ["x"]);
    }
}
