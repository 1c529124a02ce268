"""A table in Markdown and in LaTeX. Users' names stay text in both."""

import re
from pathlib import Path
from urllib.parse import quote

from cubesplat.files import write_text
from eval.report.panels import PUBLISHED, Panel, make_panels
from eval.report.paper import CAVEAT
from eval.sheets import Table, table_notes

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break, LaTeX would read these two as arguments
    "*": "{*}",
    "]": "{]}",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "°": r"$^\circ$",
}


def write_documents(results: Path, table: Table, captions: dict[str, str]) -> list[str]:
    """Returns the files' names."""
    panels = make_panels(table)
    documents = {f"{table.name}.md": _markdown(table, panels, captions), f"{table.name}.tex": _latex(table, panels)}
    for name, text in documents.items():
        write_text(results / name, text)
    return list(documents)


def _plain_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#~$])", r"\\\1", " ".join(text.split()))


def _plain_latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))


def _markdown(table: Table, panels: list[Panel], captions: dict[str, str]) -> str:
    plain = _plain_markdown
    blocks = [f"# {plain(table.title)}", plain(table.description)]
    for title, sheet, _ in panels:
        rule = ["---" if number < sheet.names else "--:" for number in range(len(sheet.header))]
        body = [[f"**{text}**" if best else plain(text) for text, best in line] for line in sheet.lines]
        rows = [list(map(plain, sheet.header)), rule, *body]
        blocks += [f"## {title}", "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    notes = [*table_notes(table), *[CAVEAT] * bool(panels[0].published)]
    blocks += ["## Notes", "\n".join(f"- {plain(note)}" for note in notes)]
    for file, caption in captions.items():
        blocks += [f"![]({quote(file)})", plain(caption)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _latex(table: Table, panels: list[Panel]) -> str:
    plain, lines = _plain_latex, [r"% Needs \usepackage{booktabs,graphicx}."]
    for panel in panels:
        title, sheet, published = panel
        notes = [*table_notes(table), *[CAVEAT] * bool(published)] if panel is panels[0] else []
        name = table.title.removeprefix(f"Table {table.number}. ")
        lines += [
            r"\begin{table*}",
            r"\centering\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{plain(' '.join([f'{name}. {title}.', *notes]))}}}",
        ]
        lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [rf"\begin{{tabular}}{{{'l' * sheet.names}{'r' * (len(sheet.header) - sheet.names)}}}"]
        lines += [r"\toprule", *_latex_header(panel)]
        for before, row, line in zip([None, *table.rows], table.rows, sheet.lines, strict=False):
            texts = [rf"\textbf{{{plain(text)}}}" if best else plain(text) for text, best in line]
            starts = before is None or before.group != row.group
            lines += [r"\midrule"] * starts + [" & ".join([texts[0] if starts else "", *texts[1:]]) + r" \\"]
        lines += [r"\bottomrule", r"\end{tabular}}", r"\end{table*}", ""]
    return "\n".join(lines)


def _latex_header(panel: Panel) -> list[str]:
    """Titles on two lines, so that the table need not shrink."""
    header, measured = panel.sheet.header, len(panel.sheet.header) - panel.published
    titles = [*header[:measured], *(title.removeprefix(PUBLISHED) for title in header[measured:])]
    stacks = (r"\\".join(map(_plain_latex, re.split(r" (?=\()", title))) for title in titles)
    line = " & ".join(rf"\shortstack{{{stack}}}" for stack in stacks) + r" \\"
    if not panel.published:
        return [line]
    span = rf"\multicolumn{{{panel.published}}}{{c}}{{\shortstack{{Published, on other\\scenes and hardware}}}}"
    return ["&" * measured + rf" {span} \\", rf"\cmidrule(l){{{measured + 1}-{len(header)}}}", line]
