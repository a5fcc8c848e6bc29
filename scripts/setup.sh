# shellcheck shell=bash
# The set-up that reproduce, test and CI share: find what is missing, install it, configure a build.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
setup_log=$root/setup.log
: >"$setup_log"

# A row is a group, a Debian package, and a probe that succeeds if what the package gives is there.
# Probes look for the thing itself, so one that came from anywhere else counts too.
packages='
build      build-essential        has_program cc c++
build      meson                  has_program meson
build      ninja-build            has_program ninja
build      pkg-config             has_program pkg-config
build      libhwloc-dev           has_library hwloc
build      libjansson-dev         has_library jansson
drawing    python3-matplotlib     has_module matplotlib
drawing    python3-jinja2         has_module matplotlib jinja2
counters   libpapi-dev            links cc -include papi.h -lpapi
workloads  libsndfile1-dev        has_library sndfile
workloads  libmd-dev              has_library libmd
workloads  libpng-dev             has_library libpng
workloads  libgraphviz-dev        has_library libcgraph
workloads  libyajl-dev            has_library yajl
peers      libtbb-dev             has_library tbb
peers      libboost-fiber-dev     links cc -lboost_fiber
peers      libboost-context-dev   links cc -lboost_context
peers      golang-go              has_program go gofmt
peers      cargo                  has_program cargo
peers      librust-rayon-dev      has_crate rayon
peers      librust-crossbeam-channel-dev  has_crate crossbeam-channel
peers      librust-serde-json-dev has_crate serde_json
peers      librust-libc-dev       has_crate libc
peers      libgoogle-gson-java    test -f /usr/share/java/gson.jar
tests      libcriterion-dev       has_library criterion
tests      python3-pytest         has_module matplotlib pytest
tests      python3-pil            has_module matplotlib PIL
tests      python3-numpy          has_module matplotlib numpy
tests      flac                   has_program flac
slow       git                    has_program git
slow       cmake                  has_program cmake
slow       xz-utils               has_program xz
slow       libudev-dev            has_library libudev
slow       clang                  has_program clang clang++
slow       libclang-rt-dev        links clang -fsanitize=address
slow       libc++-dev             links clang++ -stdlib=libc++
slow       libc++abi-dev          links clang++ -stdlib=libc++ -lc++abi
slow       libunwind8             links cc -l:libunwind.so.8
slow       llvm                   has_program llvm-ar
slow       gcc-aarch64-linux-gnu  has_program aarch64-linux-gnu-gcc
slow       libc6-dev-arm64-cross  links aarch64-linux-gnu-gcc -include stdio.h
slow       qemu-user              has_program qemu-aarch64
slow       gcc-i686-linux-gnu     has_program i686-linux-gnu-gcc
slow       libc6-dev-i386-cross   links i686-linux-gnu-gcc -include stdio.h
slow       musl-tools             has_program musl-gcc
slow       clang-22               has_program clang-22
slow       g++-mingw-w64-x86-64-posix has_program x86_64-w64-mingw32-g++-posix
slow       wine                   has_program wine wineserver
slow       wine64                 wine --version
slow       valgrind               has_program valgrind
slow       gdb                    has_program gdb
slow       munge                  has_daemon munged
slow       slurmctld              has_daemon slurmctld
slow       slurmd                 has_daemon slurmd
slow       slurm-client           has_program sbatch
lint       clang-format           has_program clang-format
lint       clang-tidy             has_program clang-tidy
lint       clang                  has_program clang
lint       libomp-dev             links clang -fopenmp
lint       mingw-w64-x86-64-dev   links clang --target=x86_64-w64-mingw32 -fsyntax-only -include windows.h
lint       flake8                 has_program flake8
lint       mypy                   has_program mypy
lint       rustfmt                rustfmt --version
lint       rust-clippy            cargo clippy --version
lint       checkstyle             has_program checkstyle
lint       shellcheck             has_program shellcheck
'

has_program() { hash "$@"; }
has_daemon() { PATH=$PATH:/usr/sbin hash "$1"; }
has_library() { pkg-config --exists "$1"; }
has_crate() { compgen -G "/usr/share/cargo/registry/$1-[0-9]*"; }
links() { echo 'int main(void) { return 0; }' | "$1" -x c - -o /dev/null "${@:2}"; }

# One interpreter must have all the modules. The candidates are those of scripts/meson.build.
has_module() {
    local check='import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))'
    python3 -c "$check" "$@" || /usr/bin/python3 -c "$check" "$@"
}

say() { echo "${0##*/}: $*" >&2; }

# logged COMMAND...: adds the command's output to $setup_log, and shows it only if the command fails.
logged() {
    local output status=0
    output=$("$@" 2>&1) || status=$?
    printf '$ %s\n%s\n' "$*" "$output" >>"$setup_log"
    [[ $status == 0 ]] || echo "$output" >&2
    return $status
}

# missing GROUP...: prints the packages of those groups whose probe fails, on one line.
missing() {
    local row absent=()
    while read -ra row; do
        [[ ${#row[@]} -gt 0 && " $* " == *" ${row[0]} "* ]] || continue
        "${row[@]:2}" </dev/null &>/dev/null || absent+=("${row[1]}")
    done <<<"$packages"
    echo "${absent[*]}"
}

apt_install() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
    has_program apt-get 2>/dev/null || return
    if [[ $(id -u) != 0 ]]; then
        has_program sudo 2>/dev/null || return
        apt=(sudo "${apt[@]}")
    fi
    say "installing $*"
    # One dead third-party source fails the update, and need not stop the installation.
    logged "${apt[@]}" update || say "apt-get update failed; trying with the lists at hand"
    logged "${apt[@]}" install -y --no-install-recommends "$@"
}

# provide "GROUP..." ["GROUP..."]: installs what the groups lack. The first are needed, and the
# script ends without them; the second are wanted, and it goes on with a note.
provide() {
    local needed=$1 wanted=${2-} absent
    read -ra absent <<<"$(missing "$needed $wanted")"
    [[ ${#absent[@]} -gt 0 ]] || return 0
    apt_install "${absent[@]}" || say "cannot install packages here"

    read -ra absent <<<"$(missing "$needed $wanted")"
    if [[ -n $(missing "$needed") ]]; then
        say "install these Debian packages, or their equivalents, and run again: ${absent[*]}"
        exit 1
    fi
    [[ ${#absent[@]} -eq 0 ]] || say "going on without these Debian packages: ${absent[*]}"
}

# use_conda "GROUP...": puts the packages of environment.yml first on the PATH. It installs them
# only if the groups lack something, and this is not root with apt. Fails if they are not in use.
# The environment is not activated, since that would add compiler flags to what is measured.
use_conda() {
    local prefix=$root/.conda/$HOSTTYPE
    if [[ ! -f $prefix/complete ]]; then
        [[ -n $(missing "$1") ]] || return
        if has_program apt-get 2>/dev/null && [[ $(id -u) == 0 ]]; then return 1; fi
        create_conda "$prefix" || return
    fi
    export PATH=$prefix/bin:$PATH PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
    export CC=$prefix/bin/cc CXX=$prefix/bin/c++ BOOST_ROOT=$prefix
}

# Under a lock, since a cluster's jobs share the checkout.
create_conda() (
    if has_program micromamba 2>/dev/null; then
        create=(micromamba create -y)
    elif has_program "${CONDA_EXE:-conda}" 2>/dev/null; then
        create=("${CONDA_EXE:-conda}" env create)
    else
        return 1
    fi
    mkdir -p "${1%/*}" && exec 9>"$1.lock" && flock 9 || return
    [[ ! -f $1/complete ]] || return 0
    say "installing the packages of environment.yml in ${1#"$PWD"/}"
    rm -rf "$1"
    logged "${create[@]}" -p "$1" -f "$root/environment.yml" && : >"$1/complete"
)

# The Java peer needs JDK 21, which Debian 12 lacks. With micromamba, conda-forge's goes into .jdk.
provide_jdk() {
    [[ ! -x $root/.jdk/bin/javac && ! $(javac --version 2>&1) =~ ^javac\ (2[1-9]|[3-9][0-9]) ]] || return 0
    if has_program micromamba 2>/dev/null; then
        say "installing a JDK in .jdk"
        logged micromamba create -y -p "$root/.jdk" -c conda-forge 'openjdk>=21' && return
    fi
    say "the Java peer needs JDK 21 or later on the PATH, or micromamba to install one"
}

# The tests also build with a current gcc, which Debian 12 lacks. conda-forge's goes into .gcc.
provide_gcc() {
    [[ ! -x $root/.gcc/bin/gcc ]] || return 0
    say "installing a current gcc in .gcc"
    logged micromamba create -y -p "$root/.gcc" -c conda-forge 'gcc=16' ||
        say "the newest_gcc variant needs micromamba to install its compiler"
}

# build FOLDER MESON_OPTION...: configures every time, so that newly installed packages are found.
build() {
    local folder=$1 again=()
    shift
    [[ ! -f $folder/meson-private/coredata.dat ]] || again=(--reconfigure)
    say "building in ${folder#"$PWD"/}; the output goes to ${setup_log#"$PWD"/}"
    logged meson setup "${again[@]}" "$@" "$folder" "$root" || exit 1
    logged meson compile -C "$folder" || exit 1
}
