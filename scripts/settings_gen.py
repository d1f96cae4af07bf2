# SPDX-License-Identifier: GPL-2.0
"""Write each table of settings from their one definition. scripts/netlink-gen runs this."""

import argparse
import difflib
import json
import re
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

TOP = Path(__file__).resolve().parents[1]
SOURCE = "Documentation/netlink/settings.yaml"
SPEC = "Documentation/netlink/specs/rxe_flow.yaml"
NOTICE = f"Do not edit: generated from {SOURCE}."

BITS = {"u8": 8, "u16": 16, "u32": 32, "u64": 64}
# The kinds that are numbers, each with its unit in netlink and in the kernel.
UNITS = {
    "number": "",
    "rate": "bit/s",
    "kilobit_rate": "kbit/s",
    "size": "bytes",
    "milliseconds": "ms",
    "microseconds": "us",
}
# The other kinds, each with its declaration in C and its type in the spec.
SHAPES = {
    "on_off": ("bool {}", "type: u8, checks: {max: 1}"),
    "keyword": ("u8 {}", "type: u8"),
    "dscp_prio": ("u8 {}[RXF_DSCP_COUNT]", "type: binary, checks: {exact-len: 64}"),
    "prio_flags": ("u8 {}", "type: bitfield32, enum: prio"),
}

Enums = dict[str, list[str]]


def c_name(name: str) -> str:
    return name.replace("-", "_")


@dataclass
class Setting:
    """One entry. The definition's opening comment explains the keys."""

    name: str
    kind: str
    help: str
    range: Sequence[int] = ()
    type: str = "u32"
    auto: bool = False
    enum: str = ""
    default: int | str = 0
    member: str = ""
    cc: bool = False

    def __post_init__(self) -> None:
        self.member = self.member or c_name(self.name)

    def check(self, enums: Enums) -> None:
        """The kernel does not validate its own defaults, so a wrong one must stop here."""
        if self.kind in UNITS:
            if self.type not in BITS or len(self.range) != 2:
                raise ValueError("a number needs a range, and a type from u8 to u64")
            least, greatest = self.range
            if not int(self.auto) <= least < greatest < 1 << BITS[self.type]:
                raise ValueError(f"the range must rise from {self.auto:d} and fit {self.type}")
            valid = range(1) if self.auto else range(least, greatest + 1)
            if not isinstance(self.default, int) or self.default not in valid:
                raise ValueError("the default must be in the range, or absent with auto")
        elif self.kind not in SHAPES:
            raise ValueError(f"the kind must be one of {', '.join(UNITS | SHAPES)}")
        elif self.range or self.auto:
            raise ValueError("only a number has a range or auto")
        elif self.kind == "keyword" and self.default not in enums.get(self.enum, []):
            raise ValueError("a keyword needs an enum of the spec, and a default from it")
        elif self.kind == "on_off" and self.default not in (False, True):
            raise ValueError("the default must be true or false")

    @property
    def symbol(self) -> str:
        return c_name(self.name).upper()

    @property
    def has_gap(self) -> bool:
        """Whether values between auto and the range are invalid, which a policy cannot say."""
        return self.auto and self.range[0] > 1

    @property
    def doc(self) -> str:
        sentences = [self.help]
        if UNITS.get(self.kind):
            sentences.append(f"In {UNITS[self.kind]}")
        if self.auto:
            sentences.append("0 is auto" + (f", or from {self.range[0]}" if self.has_gap else ""))
        return ". ".join(sentences) + "."


def read_enums(spec: str) -> Enums:
    return {
        item["name"]: [each if isinstance(each, str) else each["name"] for each in item["entries"]]
        for item in yaml.safe_load(spec)["definitions"]
        if item["type"] == "enum"
    }


def read_settings(enums: Enums) -> list[Setting]:
    settings: list[Setting] = []
    for entry in yaml.safe_load((TOP / SOURCE).read_text()):
        try:
            setting = Setting(**entry)
            setting.check(enums)
            if any(setting.name == each.name or setting.member == each.member for each in settings):
                raise ValueError("the name or the member is taken")
        except (TypeError, ValueError) as error:
            sys.exit(f"{SOURCE}: {entry.get('name')}: {error}")
        settings.append(setting)
    return settings


def spec_attribute(setting: Setting) -> str:
    doc = setting.doc
    if setting.kind in UNITS:
        least, greatest = setting.range
        lower = f"min: {least}, " if least and not setting.auto else ""
        shape = f"type: {setting.type}, checks: {{{lower}max: {greatest}}}"
    else:
        shape = SHAPES[setting.kind][1] + (f", enum: {setting.enum}" if setting.enum else "")
    if setting.kind == "dscp_prio":
        doc += " A byte for each, which in a request may be prio-keep."
    return f"      - {{name: {setting.name}, {shape},\n         doc: {json.dumps(doc)}}}\n"


def fill_spec(spec: str, settings: list[Setting]) -> str:
    marked = re.search(r"# BEGIN GENERATED(.*?\n) *# END GENERATED", spec, re.DOTALL)
    if not marked:
        sys.exit(f"{SPEC}: the marks around the settings are missing")
    rows = "".join(map(spec_attribute, settings))
    return f"{spec[: marked.start(1)]}. {NOTICE}\n{rows}{spec[marked.end(1) :]}"


def c_member(setting: Setting) -> str:
    doc = setting.doc
    if setting.range:
        doc += f" Up to {setting.range[1]}."
    if setting.enum:
        doc += f" An enum rxe_flow_{c_name(setting.enum)}."
    lines = textwrap.wrap(doc, 66)
    if len(lines) == 1:
        comment = f"\t/* {doc} */\n"
    else:
        comment = "\t/*\n" + "".join(f"\t * {line}\n" for line in lines) + "\t */\n"
    declaration = SHAPES[setting.kind][0] if setting.kind in SHAPES else setting.type + " {}"
    return f"{comment}\t{declaration.format(setting.member)};\n"


def c_default(setting: Setting) -> str:
    if setting.kind == "keyword":
        return c_name(f"RXE_FLOW_{setting.enum}_{setting.default}").upper()
    return str(setting.default).lower()


def c_macro(lines: list[str]) -> str:
    return "#define " + " \\\n".join(lines) + "\n"


def c_struct(name: str, comment: str, settings: list[Setting], last: str = "") -> list[str]:
    """The structure, its defaults, and the least values that the policy does not enforce."""
    members = "".join(map(c_member, settings))
    defaults = [f"\t.{each.member} = {c_default(each)}," for each in settings if each.default]
    return [
        f"/* {comment} */\nstruct {name} {{\n{members}{last}}};\n",
        c_macro([f"{name.upper()}_DEFAULTS {{", *defaults, "}"]),
        *(
            c_macro([f"RXF_MIN_{each.member.upper()} {each.range[0]}"])
            for each in settings
            if each.has_gap
        ),
    ]


def c_header(guard: str, *paragraphs: str) -> str:
    head = f"/* SPDX-License-Identifier: GPL-2.0 */\n/* {NOTICE} */\n"
    head += f"#ifndef {guard}\n#define {guard}\n"
    return "\n".join([head, *paragraphs, f"#endif /* {guard} */\n"])


def params_header(settings: list[Setting]) -> str:
    return c_header(
        "RXF_CC_PARAMS_GEN_H",
        '#include "common/pure.h"\n',
        *c_struct(
            "rxf_cc_params",
            "The controllers' settings. Auto scales from the line rate or the path.",
            [each for each in settings if each.cc],
        ),
    )


def settings_header(settings: list[Setting]) -> str:
    includes = ["common/prio_map.h", "rxe_flow/cc/params_gen.h", "uapi/rxe_flow.h"]
    return c_header(
        "RXF_SETTINGS_GEN_H",
        "".join(f'#include "{path}"\n' for path in includes),
        *c_struct(
            "rxf_settings",
            "A plain value: copy it, change the copy, and hand that to the port.",
            [each for each in settings if not each.cc],
            "\n\tstruct rxf_cc_params cc_params;\n",
        ),
    )


def members_header(settings: list[Setting]) -> str:
    rows = [
        f"\tSETTING({each.symbol}, {'cc_params.' if each.cc else ''}{each.member}),\n"
        for each in settings
    ]
    return (
        f"/* SPDX-License-Identifier: GPL-2.0 */\n/* {NOTICE} */\n"
        "/* The rows of a table: each attribute, and its member of struct rxf_settings. */\n"
    ) + "".join(rows)


def tool_row(setting: Setting) -> str:
    numbers = []
    if setting.kind in UNITS:
        least, greatest = setting.range
        numbers = [f".min = {least}U", f".max = {greatest}U", f".width = {BITS[setting.type] // 8}"]
        if setting.auto:
            numbers.append('.zero = "auto"')
    elif setting.kind == "keyword":
        numbers = [".width = 1", f".names = {c_name(setting.enum)}_names"]
    lines = [
        f'.key = "{setting.name}", .attribute = RXE_FLOW_A_SETTINGS_{setting.symbol}',
        f".codec = &codec::{setting.kind}, .help = {json.dumps(setting.help)}",
        ", ".join(numbers),
    ]
    return "    {" + ",\n     ".join(filter(None, lines)) + "},\n"


def tool_header(settings: list[Setting], enums: Enums) -> str:
    names = "".join(
        f"constexpr std::string_view {c_name(name)}_names[] = {{{json.dumps(values)[1:-1]}}};\n"
        for name, values in enums.items()
    )
    return f"""\
// SPDX-License-Identifier: GPL-2.0
// {NOTICE}
// The names of enumerated values are from {SPEC}.
// clang-format off
#pragma once

#include "rxeflow/codecs.hpp"
#include "uapi/rxe_flow.h"

namespace rxeflow::generated {{

{names}
constexpr Field setting_rows[] = {{
{"".join(map(tool_row, settings))}}};

}} // namespace rxeflow::generated
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="show differences and write nothing")
    check = parser.parse_args().check

    spec = (TOP / SPEC).read_text()
    enums = read_enums(spec)
    settings = read_settings(enums)
    outputs = {
        SPEC: fill_spec(spec, settings),
        "drivers/rxe_flow/cc/params_gen.h": params_header(settings),
        "drivers/rxe_flow/net/settings_gen.h": settings_header(settings),
        "drivers/rxe_flow/control/members_gen.h": members_header(settings),
        "userspace/rxeflow/schema_gen.hpp": tool_header(settings, enums),
    }

    status = 0
    for name, new in outputs.items():
        path = TOP / name
        old = path.read_text() if path.exists() else ""
        if old == new:
            continue
        if check:
            lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
            sys.stdout.writelines(difflib.unified_diff(*lines, name, f"{name}, as generated"))
            status = 1
        else:
            path.write_text(new)
    return status


if __name__ == "__main__":
    sys.exit(main())
