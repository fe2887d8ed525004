#!/bin/sh
# unpack.sh PROGRAM PACKAGE...
#
# Installs a program that apt would install only by removing another package: Debian's QEMU
# conflicts with a newer qemu-utils, for one. Its packages, with the libraries that the machine
# lacks, go in a folder of their own. To undo it, delete the two paths below.
set -eu
program=$1
shift
folder=/usr/local/lib/misfit/$program
launcher=/usr/local/bin/$program

downloads=$(mktemp -d)
trap 'rm -r "$downloads"' EXIT
# apt downloads as a user of its own.
chmod 755 "$downloads"
apt-get install -qq -y --download-only --no-install-recommends \
    -o Dir::Cache::archives="$downloads" "$@"
mkdir -p "$folder"
for package in "$downloads"/*.deb; do
    dpkg-deb --extract "$package" "$folder"
done

libraries=$(find "$folder" -name '*.so.*' -printf '%h\n' | sort -u | paste -sd:)
# Never replaces a file that is there.
set -C
cat >"$launcher" <<END
#!/bin/sh
LD_LIBRARY_PATH=$libraries exec $folder/usr/bin/$program "\$@"
END
chmod 755 "$launcher"
echo "$program is unpacked in $folder, and no package was removed." >&2
