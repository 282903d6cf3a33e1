"""`results.tex`: the table of results for a paper."""

from lm_builder.report.columns import columns, table_rows
from lm_builder.report.factors import factors_of, varying
from lm_builder.report.results import Results, Row

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "\n": " ",
    }
)


def as_latex(results: Results) -> str:
    """A `tabular` for the `booktabs` package, with the best row in bold."""
    factors = factors_of(results.rows)
    factors = varying(factors, results.rows) or factors[:1]
    shown = [column for column in columns(results) if column.in_terminal]
    titles = [*(factor.title for factor in factors), *(column.title for column in shown)]
    headings = [r"\\".join(title.translate(_ESCAPES).split(" ", 1)) for title in titles]
    lines = []
    for name, row in table_rows(results):
        cells = [column.text(row).translate(_ESCAPES) for column in shown]
        if isinstance(row, Row):
            cells[:0] = [factor.text(row).translate(_ESCAPES) for factor in factors]
        else:
            cells.insert(0, rf"\multicolumn{{{len(factors)}}}{{l}}{{{name}}}")
        if name == results.best:
            cells = [cell and rf"\textbf{{{cell}}}" for cell in cells]
        lines.append(" & ".join(cells) + r" \\")
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}. The row in bold is the best on dev.",
            rf"\begin{{tabular}}{{{'l' * len(factors)}{'r' * len(shown)}}}",
            r"\toprule",
            " & ".join(rf"\shortstack{{{heading}}}" for heading in headings) + r" \\",
            r"\midrule",
            *lines,
            r"\bottomrule",
            "\\end{tabular}\n",
        ]
    )
