"""Filling an HTML template with a result's sentences and tables, all escaped."""

from base64 import b64encode

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from . import answer
from .answer.phrases import sample_size
from .record import Record
from .roles import adjusted_for
from .steps import leads_with_differences, sought_regions
from .tables import report_tables


def template_environment(*packages: str) -> Environment:
    """Finds templates in the `templates` folders of these packages, and then of this one."""
    return Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "fdaselect.results")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, result: Record, *packages: str, show_ids: bool, **more: object) -> str:
    templates = template_environment(*packages)
    templates.filters["base64"] = lambda data: b64encode(data).decode()
    return templates.get_template(template).render(
        result=result,
        lead=answer.lead(result),
        details=answer.details(result),
        basis=answer.basis(result),
        cautions=answer.cautions(result),
        sought_regions=sought_regions(result),
        assigned=leads_with_differences(result),
        known=adjusted_for(result),
        sample_size=sample_size(result),
        tables=report_tables(result, show_ids=show_ids),
        **more,
    )
