.PHONY: demo test setup dist

demo: setup
	cargo run --release --example matmul

# Debian 12's comgr stops at gfx1030, so the tests that need a later one are left out there.
test:
	ci/setup --tests
	cargo test --workspace --no-run
	@if cargo run --quiet --package rocclr-cli -- doctor | grep -q '^targets.*gfx1201'; then \
		cargo test --workspace --no-fail-fast; \
	else \
		cargo test --workspace --no-fail-fast -- --skip new_comgr && \
		echo 'skipped: the tests named new_comgr, which need comgr 2.8 or later'; \
	fi

setup:
	ci/setup

dist:
	ci/dist
