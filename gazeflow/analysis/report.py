"""One HTML page that holds all its figures, and runs no script."""

import warnings
from importlib.metadata import version
from typing import Any

import jinja2
import matplotlib
import polars as pl

from gazeflow.analysis import plots
from gazeflow.analysis.study import SHOWN_S, Study
from gazeflow.events.settings import METHODS

MAX_HEAT_MAPS = 12


def render(
    study: Study,
    tables: dict[str, pl.DataFrame],
    backdrop: plots.Backdrop,
    settings: dict[str, Any],
) -> str:
    """`tables` has `summary` if the study has gaze, and `dwell` if it has areas too."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("gazeflow.analysis", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with matplotlib.rc_context(plots.STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return pages.get_template("report.html").render(
            study=study,
            **tables,
            plots=plots,
            backdrop=backdrop,
            heats=_heats(study) if tables else [],
            method_names=METHODS,
            settings=settings,
            shown_s=SHOWN_S,
            version=version("gazeflow"),
        )


def _heats(study: Study) -> list[tuple[str, pl.DataFrame]]:
    fixations = study.events.filter(kind="fixation")
    conditions = sorted(set(fixations["condition"]))
    shown = conditions if 1 < len(conditions) < MAX_HEAT_MAPS else []
    by_condition = [(f"Condition {name}", fixations.filter(condition=name)) for name in shown]
    return [("All trials", fixations), *by_condition]
