"""`lm-builder normalize`: raw text to the words that models see."""

from corpora.support.files import STANDARD_STREAM, open_output
from lm_builder.cli.options import (
    ColumnOption,
    EncodingOption,
    FormatOption,
    LanguageOption,
    SetOption,
    TextArgument,
    new_app,
    text_format_of,
)

app = new_app()


@app.command()
def normalize(
    text: TextArgument = STANDARD_STREAM,
    language: LanguageOption = None,
    assignments: SetOption = None,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Normalise text, one line out for each line or record in."""
    from corpora.reading.formats.sentences import read_text
    from lm_builder.cli.overrides import normalizer_of

    normalizer = normalizer_of(language, assignments)
    blocks = read_text(text, text_format_of(text_format, column, encoding))
    with open_output(STANDARD_STREAM) as output:
        for block in blocks:
            output.write(normalizer.normalize(block.text).encode())
            output.flush()
