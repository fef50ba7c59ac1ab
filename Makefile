TARGET ?= host
BUILD := $(or $(CARGO_TARGET_DIR),target)
# `make demo SURMISE=path` uses a command that is already built.
SURMISE ?= $(BUILD)/release/surmise
# This computer, and the chips in docs/building.md.
DIST_TARGETS := host thumbv6m-none-eabi thumbv7m-none-eabi thumbv8m.base-none-eabi \
	$(foreach core,thumbv7em thumbv8m.main,$(addprefix $(core)-none-,eabi eabi-softfp eabihf)) \
	$(foreach core,i im imc imac imafc,riscv32$(core)-unknown-none-elf) \
	$(foreach core,im imc,riscv32$(core)-unknown-none-elf-softfp)
DESKTOP_TARGETS := x86_64-pc-windows-gnu aarch64-unknown-linux-gnu aarch64-apple-darwin x86_64-apple-darwin
WHEELS ?= dist
TYPED_PYTHON := benches python/surmise examples/solar/solar.py tools/reference
WARNINGS := -Wall -Wextra -Werror
# Cargo, and the builds that tests start, cannot use `make -j`'s job server, and would warn of it.
unexport MAKEFLAGS MFLAGS

.PHONY: demo cli lib host-lib bundle dist dist-desktops wheel header test install-platforms test-platforms lint install-miri miri unwritten footprint bench

cli:
ifeq ($(origin SURMISE),file)
	cargo build --release -p surmise-cli
endif

lib:
	cargo pack library $(TARGET) dist/$(TARGET)

host-lib: lib
	cargo pack host-library $(TARGET) dist/$(TARGET)

bundle:
	cargo pack bundle $(TARGET) dist

dist: cli
	set -e; for target in $(DIST_TARGETS); do cargo pack bundle $$target dist $(SURMISE); done

# Only Microsoft's linker can make a command for MSVC, so that bundle takes MinGW's.
dist-desktops:
	tools/platforms/desktops.sh --build-only
	set -e; for target in $(DESKTOP_TARGETS); do tools/platforms/desktops/cross-linkers cargo pack bundle $$target dist; done
	cargo pack bundle x86_64-pc-windows-msvc dist $(BUILD)/x86_64-pc-windows-gnu/release/surmise.exe

wheel:
	tools/python.sh -m maturin build --release --manifest-path python/Cargo.toml --out $(WHEELS)

header:
	tools/header.sh

test:
	tools/setup.sh
	tools/reference.sh
	$(MAKE) lint
	tools/test.sh --workspace --no-fail-fast

# Rust's targets are fetched here, since rustup cannot serve two tests at once.
install-platforms:
	tools/setup.sh
	cargo pack target $(DIST_TARGETS) $(filter-out x86_64-apple-darwin,$(DESKTOP_TARGETS)) x86_64-pc-windows-msvc
	set -e; for script in $(wildcard tools/platforms/*.sh); do $$script; done

test-platforms: install-platforms
	cargo test --workspace --features surmise-ffi-tests/platforms --no-fail-fast --test platforms --test shipping

lint:
	cargo fmt --all --check
	cargo clippy -q --workspace --all-targets --features surmise/ffi,surmise/defmt,surmise/embedded-storage,surmise/header,surmise-fuzz/targets,surmise-ffi-tests/platforms -- -D warnings
	RUSTDOCFLAGS=-Dwarnings cargo doc -q --no-deps -p surmise -p surmise-host
	tools/header.sh --check
	tools/python.sh -m ruff check $(TYPED_PYTHON) python/tests
	tools/python.sh -m ruff format --check $(TYPED_PYTHON) python/tests
	tools/python.sh -m mypy --strict --ignore-missing-imports --untyped-calls-exclude=pyagrum $(TYPED_PYTHON)

# Miri is a component of the nightly toolchain. It is slow, so it runs only the tests of `unsafe` code.
install-miri:
	cargo +nightly --version >/dev/null 2>&1 || rustup toolchain install nightly --profile minimal
	rustup component add --toolchain nightly miri rust-src

miri: install-miri
	MIRIFLAGS="-Zmiri-disable-isolation -Zmiri-permissive-provenance -Zmiri-deterministic-floats" \
		cargo +nightly miri test -q -p surmise --lib -p surmise-fuzz --test every_object \
		-p surmise-host --test inference -- every_object _twin mdp::kernel number::kernels q_table

# MemorySanitizer sees less than Miri, but is fast enough for many more calls. Optimising would hide dead reads.
unwritten: install-miri
	RUSTFLAGS=-Zsanitizer=memory CARGO_PROFILE_DEV_OPT_LEVEL=0 cargo +nightly test -q -Zbuild-std \
		--target host-tuple --target-dir $(BUILD)/unwritten -p surmise-fuzz --features unwritten --test every_object

# Measures every board again, rewrites docs/footprint.md and prints it.
footprint:
	tools/setup.sh
	SURMISE_RECORD=1 cargo test -q -p surmise-ffi-tests
	@cat docs/footprint.md

# `make bench ONLY=mdp` runs benches/bench_mdp.py alone.
bench:
	tools/setup.sh libdlib-dev
	cargo build --release -p surmise-cli -p surmise-benches
	set -e; for bench in benches/bench_$(or $(ONLY),*).py; do tools/python.sh --peers $$bench; done

# Each example adds its own target.
include $(wildcard examples/*/targets.mk)
