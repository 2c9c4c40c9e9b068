"""What charts share."""

import io

from matplotlib.figure import Figure

# Okabe and Ito's colours, which all kinds of colour vision tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555", "#f0e442")


def as_png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png", dpi=150)
    return file.getvalue()
