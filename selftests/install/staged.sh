#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# staged.sh [VARIABLE=VALUE...]
# "make install" into a DESTDIR, and the man pages and completion that it puts there. It installs
# what is already built, and the arguments tell make where that is. "scripts/lint install" runs it.

source "$(dirname "$0")/../lib/lib.sh"
cd "$SELFTESTS/.."

MAKE_ARGS=("$@")
PREFIX=/opt/site
VERSION=$(dpkg-parsechangelog -S Version)

# stage TARGET...
stage()
{
	ROOT="$TMP/a root"
	make -s -o modules -o tools DESTDIR="$ROOT" PREFIX="$PREFIX" "${MAKE_ARGS[@]}" "$@" >/dev/null
}

staged_files()
{
	find "$ROOT" -not -type d -printf '%P\n' | sed -E 's|^lib/modules/[^/]+|MODULES|' | LC_ALL=C sort
}

installs_everything()
{
	umask 077
	stage install
	diff - <(staged_files) <<-EOF
	MODULES/updates/rxeflow/rxe_flow.ko
	MODULES/updates/rxeflow/sch_rxeflow.ko
	etc/rxeflow.conf
	opt/site/bin/rxeflow
	opt/site/bin/rxeflow-perf
	opt/site/lib/systemd/system/rxeflow.service
	opt/site/lib/systemd/system/rxeflow@.service
	opt/site/lib/udev/rules.d/90-rxeflow.rules
	opt/site/share/bash-completion/completions/rxeflow
	opt/site/share/bash-completion/completions/rxeflow-perf
	opt/site/share/man/man1/rxeflow-perf.1
	opt/site/share/man/man5/rxeflow.conf.5
	opt/site/share/man/man8/rxeflow.8
	opt/site/share/rxeflow/rxeflow.lua
	EOF
	expect "unreadable files" "$(find "$ROOT" -not -perm -o+r)" = ''
	expect "the modules' kernel" "$(ls "$ROOT/lib/modules")" = \
		"$(modinfo -F vermagic "$ROOT"/lib/modules/*/*/*/rxe_flow.ko | cut -d' ' -f1)"
	expect "the version" "$("$ROOT$PREFIX/bin/rxeflow" --version)" = "rxeflow $VERSION"
	expect_failure grep -rIE -e '@[A-Z_]+( [a-z]+)?@' -e "$TMP" "$ROOT"
}

dkms_has_the_source()
{
	local source

	stage install-dkms
	source=$ROOT/usr/src/rxeflow-$VERSION
	diff -r drivers "$source/drivers"
	expect "beside the drivers" "$(cd "$source" && echo *)" = 'Kbuild dkms.conf drivers'
	grep -x "PACKAGE_VERSION=\"$VERSION\"" "$source/dkms.conf"
}

engine_comes_and_goes()
{
	local before

	stage install install-dkms
	before=$(staged_files)
	stage install-engine install-engine-dkms
	expect "what the engine needs" \
		"$(modinfo -F depends "$ROOT"/lib/modules/*/updates/rxeflow/rdma_rxe.ko | grep -o rxe_flow)" \
		= rxe_flow
	expect_success diff -r drivers "$ROOT/usr/src/rxeflow-engine-$VERSION/drivers"
	stage uninstall-engine
	expect_success diff <(staged_files) - <<<"$before"
}

uninstalls_everything()
{
	stage install install-dkms install-engine install-engine-dkms
	stage uninstall
	expect "what is left" "$(find "$ROOT" -mindepth 1 -not -type d -o -name '*rxeflow*')" = ''
	stage uninstall
}

keeps_what_is_not_its_own()
{
	stage install
	echo 'dev eth0' >"$ROOT/etc/rxeflow.conf"
	mkdir -p "$ROOT/usr/src/rxeflow-$VERSION"
	cp Makefile dkms.conf "$ROOT/usr/src/rxeflow-$VERSION"
	stage install
	expect_failure stage install-dkms
	stage uninstall
	expect "the settings" "$(<"$ROOT/etc/rxeflow.conf")" = 'dev eth0'
	expect "files" "$(staged_files | wc -l)" -eq 3
}

refuses_a_bad_prefix()
{
	expect_failure stage install PREFIX=relative
	expect_failure stage install PREFIX='/two words'
	expect_failure test -e "$ROOT"
}

units_are_valid()
{
	local units

	stage install-tools PREFIX="$TMP/site" DESTDIR= SYSCONFDIR="$TMP/etc"
	units=$TMP/site/lib/systemd/system
	expect "complaints" "$(MANPATH=$TMP/site/share/man systemd-analyze verify \
		"$units"/rxeflow{,@eth0}.service 2>&1)" = ''
	udevadm verify --resolve-names=never "$TMP"/site/lib/udev/rules.d/*
}

# expect_entries PAGE WORD...: each starts an entry of the page, as it is displayed.
expect_entries()
{
	local page=$1 word
	shift

	mandoc -Tascii "$ROOT$PREFIX"/share/man/*/"$page" | sed 's/.\x08//g' >"$TMP/page"
	expect "entries wanted in $page" $# -gt 4
	for word; do
		grep -qE -e "^ +$word( |\$)" "$TMP/page" || fail "$page lacks $word"
	done
}

entries()
{
	"$ROOT$PREFIX/bin/$1" "${@:2}" | sed -nE 's/^  ([a-z][^ ]*|--[^ ]+).*/\1/p'
}

# shellcheck disable=SC2046 # one word for each entry
man_pages_are_complete()
{
	local command

	stage install-tools
	mandoc -Tlint "$ROOT$PREFIX"/share/man/*/*
	expect_entries rxeflow.8 $(entries rxeflow help)
	expect_entries rxeflow.8 $(entries rxeflow help switch | sed 1d)
	expect_entries rxeflow.conf.5 $(entries rxeflow help set | sed 1d)
	for command in $(entries rxeflow-perf --help); do
		expect_entries rxeflow-perf.1 "$command" $(entries rxeflow-perf "$command" --help)
	done
}

# The devices of the example do not exist here, which is drift, but not a bad file.
example_settings_parse()
{
	local status=0

	stage install-tools
	"$ROOT$PREFIX/bin/rxeflow" check "$ROOT/etc/rxeflow.conf"
	sed -E 's/^#(dev |    )/\1/; s/eth/absent/' "$ROOT/etc/rxeflow.conf" >"$TMP/example"
	"$ROOT$PREFIX/bin/rxeflow" check "$TMP/example" || status=$?
	expect "the exit status" "$status" -eq 3
}

compopt()
{
	COMPREPLY=(FILES)
}

# offers LINE: what Tab at the end of the line offers.
offers()
{
	local COMP_WORDS COMP_CWORD COMPREPLY function

	read -ra COMP_WORDS <<<"$1"
	[[ $1 != *' ' ]] || COMP_WORDS+=('')
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	read -r _ _ function _ <<<"$(complete -p "${COMP_WORDS[0]}")"
	# An interactive shell ignores the status.
	"$function" "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
	echo "${COMPREPLY[*]}"
}

completion_offers()
{
	local line wanted

	stage install-tools
	PATH=$ROOT$PREFIX/bin:$PATH
	# shellcheck source=/dev/null
	source "$ROOT$PREFIX/share/bash-completion/completions/rxeflow"
	while IFS='|' read -r line wanted; do
		expect "$line" "$(offers "$line")" = "$wanted"
	done <<-'EOF'
	rxeflow sh|show
	rxeflow -j fl|flows
	rxeflow --|--json --version
	rxeflow help sw|switch
	rxeflow up lo|lo
	rxeflow up lo |
	rxeflow show |dev
	rxeflow show dev lo|lo
	rxeflow show dev lo |
	rxeflow stats --|--prometheus
	rxeflow stats --prometheus d|dev
	rxeflow top |dev interval count
	rxeflow top count |
	rxeflow top count 3 dev lo |interval
	rxeflow apply |FILES
	rxeflow check file |dev
	rxeflow set |dev
	rxeflow set dev lo max-|max-flows max-memory max-rate
	rxeflow set dev lo max-flows 5 max-|max-memory max-rate
	rxeflow set dev lo cc |auto rogue dcqcn rcc none
	rxeflow set dev lo speed |auto
	rxeflow set dev lo prio-pfc |
	rxeflow set dev lo prio-pfc 3 : p|
	rxeflow switch |set show del
	rxeflow switch set |dev
	rxeflow switch set dev lo|lo
	rxeflow switch set dev lo buf|buffer
	rxeflow switch set dev lo trim |on off
	rxeflow switch del dev lo |
	rxeflow nonsense |
	rxeflow-perf cl|client
	rxeflow-perf client --ver|--verify
	rxeflow-perf client --verify --bidi|--bidirectional
	rxeflow-perf client --size |
	rxeflow-perf client --started |FILES
	rxeflow-perf server --max|--max-memory
	rxeflow-perf nonsense --|
	EOF
}

ktap_case "make install" installs_everything
ktap_case "make install-dkms" dkms_has_the_source
ktap_case "the engine comes and goes on request" engine_comes_and_goes
ktap_case "make uninstall" uninstalls_everything
ktap_case "edited settings and a source tree are kept" keeps_what_is_not_its_own
ktap_case "a bad PREFIX is refused" refuses_a_bad_prefix
ktap_case "systemd and udev accept their files" units_are_valid
ktap_case "the man pages are valid, and agree with the programs" man_pages_are_complete
ktap_case "the example settings parse" example_settings_parse
ktap_case "completion" completion_offers
ktap_run
