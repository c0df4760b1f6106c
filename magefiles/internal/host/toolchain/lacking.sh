# Prints the Debian or Ubuntu packages that a build or OCR needs and that this image lacks.
for program in git make patch ccache; do
  command -v $program >/dev/null || echo $program
done
[ -s /etc/ssl/certs/ca-certificates.crt ] || [ -d /etc/pki/tls ] || echo ca-certificates

python3 -c 'import ensurepip' 2>/dev/null || echo python3-venv
python3 -c 'import sysconfig; open(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null || echo python3-dev

# Clang takes the newest GCC's folder, whether or not that version's C++ headers are installed.
gcc=$(ls /usr/lib/gcc/x86_64-linux-gnu 2>/dev/null | sort -n | tail -n 1)
if [ -n "$gcc" ]; then
  [ -d "/usr/include/c++/$gcc" ] || echo "libstdc++-$gcc-dev"
else
  [ -d /usr/include/c++ ] || echo g++
fi

# OpenCV loads these two.
/sbin/ldconfig -p | grep -q 'libGL\.so\.1' || echo libgl1
/sbin/ldconfig -p | grep -q 'libglib-2\.0\.so\.0' || echo libglib2.0-0
