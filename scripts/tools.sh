# shellcheck shell=bash
# Finds or installs the tools that ./run needs. A suitable tool on PATH is used as it is.

RUST=1.96.0 # conda-forge's compiler and its wasm target must have the same version.
NODE=20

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
  need_node_packages
  need_python
  # The tool reads only files made by the same version of the crate.
  local bindgen
  bindgen=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
  [ "$(version wasm-bindgen)" = "$bindgen" ] || from_crates wasm-bindgen-cli "$bindgen" wasm-bindgen
}

need_node_packages() {
  at_least node "$NODE" || from_conda "nodejs>=$NODE" || fail "The page's build needs Node.js $NODE or newer."
  npm ls >/dev/null 2>&1 || npm ci --no-audit --no-fund
}

# Two of the built-in examples come from Python packages.
need_python() {
  [ -x "$tools/python/bin/pip" ] && return
  { at_least python3 3.11 && python3 -m venv "$tools/python"; } ||
    { from_conda python=3.12 && "$tools/conda/bin/python3" -m venv --clear "$tools/python"; } ||
    fail "The page's build needs Python 3.11 or newer, with its venv module."
  hash -r
}

need_python_tools() {
  need_python
  pip install --quiet --disable-pip-version-check --requirement tests/requirements.txt
  hash -r
}

# The only step that needs root: GPU tests run on Mesa's software adapter, browser tests in Chromium and
# Firefox.
need_browsers_and_adapter() {
  local missing=() as_root=()
  [ -n "${CHROMIUM:-}" ] || have chromium || have chromium-browser || have google-chrome || missing+=(chromium)
  [ -n "${FIREFOX:-}" ] || have firefox || have firefox-esr || missing+=(firefox-esr)
  if [ "$(uname)" = Linux ] && ! compgen -G '/usr/share/vulkan/icd.d/lvp_icd*' >/dev/null; then
    missing+=(mesa-vulkan-drivers libvulkan1)
  fi
  [ ${#missing[@]} = 0 ] && return
  have apt-get || fail "The tests need these system packages: ${missing[*]}. CHROMIUM and FIREFOX can name browsers."
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  echo "Installing system packages: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}
