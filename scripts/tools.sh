# shellcheck shell=bash
# Finds or installs the tools that ./run needs. A suitable tool on PATH is used as it is.

RUST=1.96.0 # conda-forge's compiler and its wasm target must have the same version.
TRUNK=0.21.14
BINARYEN=121
NODE=20
PYTHON_TOOLS=(ruff==0.17.8 mypy==2.5.0 numpy==2.4.6)

mkdir -p "${LOWLAND_TOOLS:=.tools}"
tools=$(cd "$LOWLAND_TOOLS" && pwd)
export PATH="$tools/bin:$tools/rust/bin:$tools/conda/bin:$tools/python/bin:$PATH"

have() { command -v "$1" >/dev/null; }

fail() {
  echo "run: $*" >&2
  exit 1
}

# The first version number that a command prints, or nothing if it is missing.
version() { { "$1" --version 2>/dev/null || true; } | grep -Eo '[0-9]+(\.[0-9]+)*' | sed -n 1p || true; }

at_least() {
  local found
  found=$(version "$1")
  [ -n "$found" ] && printf '%s\n' "$2" "$found" | sort -V -C
}

# Fails if there is no micromamba, so that callers can go on to another source.
from_conda() {
  have micromamba || return 1
  local verb=create
  [ -d "$tools/conda/conda-meta" ] && verb=install
  echo "Installing $* from conda-forge"
  micromamba "$verb" --quiet --yes --prefix "$tools/conda" --override-channels --channel conda-forge "$@" &&
    hash -r
}

# Leaves the user's default toolchain as it is.
from_rustup() {
  have rustup &&
    rustup toolchain install "$RUST" --no-self-update --profile minimal \
      --component clippy,rustfmt --target wasm32-unknown-unknown &&
    ln -sfn "$(rustup run "$RUST" rustc --print sysroot)" "$tools/rust" && hash -r
}

# Unoptimised, because these tools take far longer to compile than to run.
from_crates() {
  echo "Installing $1 $2 from source, which takes a few minutes"
  CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --debug --locked --force --root "$tools" \
    "$1" --version "$2" --bin "$3" && hash -r
}

rust_is_suitable() {
  at_least rustc "$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)" &&
    [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ] &&
    cargo clippy --version >/dev/null 2>&1 && cargo fmt --version >/dev/null 2>&1
}

need_rust() {
  rust_is_suitable || from_conda "rust=$RUST" "rust-std-wasm32-unknown-unknown=$RUST" || from_rustup ||
    fail "Rust with its wasm target could not be installed. Install rustup or micromamba, then try again."
}

need_site_tools() {
  need_rust
  at_least trunk "$TRUNK" || from_conda "trunk=$TRUNK" || from_crates trunk "$TRUNK" trunk
  at_least wasm-opt "$BINARYEN" || from_conda "binaryen=$BINARYEN" || true
  # The tool reads only files made by the same version of the crate.
  local bindgen
  bindgen=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
  [ "$(version wasm-bindgen)" = "$bindgen" ] || from_crates wasm-bindgen-cli "$bindgen" wasm-bindgen
}

need_node_packages() {
  at_least node "$NODE" || from_conda "nodejs>=$NODE" || fail "The tests need Node.js $NODE or newer."
  npm ls >/dev/null 2>&1 || npm install --no-audit --no-fund
}

need_python_tools() {
  at_least ruff "${PYTHON_TOOLS[0]#*==}" && at_least mypy "${PYTHON_TOOLS[1]#*==}" && return
  python3 -m venv "$tools/python" || { from_conda python && python3 -m venv --clear "$tools/python"; } ||
    fail "The linters need Python 3 with its venv module."
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check "${PYTHON_TOOLS[@]}"
  hash -r
}

# The only step that needs root: GPU tests run on Mesa's software adapter, browser tests in Chromium.
need_browser_and_adapter() {
  local missing=() as_root=()
  [ -n "${CHROMIUM:-}" ] || have chromium || have chromium-browser || have google-chrome || missing+=(chromium)
  if [ "$(uname)" = Linux ] && ! compgen -G '/usr/share/vulkan/icd.d/lvp_icd*' >/dev/null; then
    missing+=(mesa-vulkan-drivers libvulkan1)
  fi
  [ ${#missing[@]} = 0 ] && return
  have apt-get || fail "The tests need these system packages: ${missing[*]}. CHROMIUM can name a browser."
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  echo "Installing system packages: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}
