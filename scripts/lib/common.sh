# shellcheck shell=bash disable=SC2034 # the scripts use the variables
# Shared by the scripts: paths, messages, Debian packages and the table of ISAs.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${OPBOX_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/opbox}
all_arches=(x86_64 aarch64 armv7 armv5 riscv64 mips mipsel)

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 1
}

# Prints the comments at the top of the running script.
usage() {
	sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

host_arch() {
	"$root/scripts/lib/host-arch"
}

# Sets triplet and debian_arch; isa_flags, which all code for that ISA is compiled with; and
# size_flags, which make opbox and its libraries smaller than -Os alone does.
describe_arch() {
	isa_flags=
	size_flags='-fno-expensive-optimizations -fno-thread-jumps -fno-move-loop-invariants'
	size_flags+=' -fno-tree-loop-optimize -fno-forward-propagate -fno-caller-saves'
	case $1 in
	x86_64) size_flags+=' -Oz -malign-data=abi' ;;
	aarch64) size_flags+=' -mcmodel=tiny -fomit-frame-pointer' ;;
	armv7)
		size_flags+=' -fno-optimize-sibling-calls -fno-tree-dominator-opts -fno-if-conversion'
		size_flags+=' -fno-partial-inlining -fno-tree-reassoc'
		;;
	armv5) ;; # Thumb would be smaller, but needs a kernel option that small boards turn off
	riscv64) size_flags+=' -msave-restore -malign-data=natural' ;;
	mips | mipsel) size_flags+=' -mips16 -mno-check-zero-division' ;;
	esac
	case $1 in
	x86_64) triplet=x86_64-linux-gnu debian_arch=amd64 ;;
	aarch64) triplet=aarch64-linux-gnu debian_arch=arm64 isa_flags=-mno-outline-atomics ;;
	armv7) triplet=arm-linux-gnueabihf debian_arch=armhf ;;
	armv5) triplet=arm-linux-gnueabi debian_arch=armel ;;
	riscv64) triplet=riscv64-linux-gnu debian_arch=riscv64 ;;
	mips | mipsel) triplet=$1-linux-gnu debian_arch=$1 isa_flags='-msoft-float -mplt' ;;
	*) die "unknown ARCH '$1'; choose from: ${all_arches[*]}" ;;
	esac
}

# Prints the package names in the given files of scripts/packages.
package_list() {
	sed 's/#.*//' "$@" | xargs -n 1 | sort -u
}

install_packages() {
	local package missing=() as_root=()
	command -v dpkg-query >/dev/null ||
		die "this is not Debian; see docs/building.md for building with your own toolchain"
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	say "installing Debian packages: ${missing[*]}"
	if ((EUID != 0)); then
		command -v sudo >/dev/null ||
			die "sudo is missing; as root, run: apt-get install ${missing[*]}"
		as_root=(sudo)
	fi
	"${as_root[@]}" apt-get -qq update || say "some package lists could not be updated"
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
		install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints the project's files, also in a tree that came from a tarball.
source_files() (
	cd "$root" || exit
	if [[ -e .git ]]; then
		git -c safe.directory="$root" ls-files --cached --others --exclude-standard
	else
		find . \( -path ./build -o -path ./dist -o -name __pycache__ -o -name '.*_cache' \) \
			-prune -o ! -type d -printf '%P\n'
	fi | LC_ALL=C sort
)
