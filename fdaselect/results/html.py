"""What all HTML shares: templates that escape every value."""

from operator import attrgetter

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from .answer import Answer
from .tables import roles_table, share_text


def template_environment(*packages: str) -> Environment:
    """Finds templates in the `templates` folders of these packages, and then of this one."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "fdaselect.results")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # The report replaces `linked`, since it has cards to link to.
    environment.filters |= {"linked": attrgetter("text"), "share": share_text}
    return environment


def notebook_html(answer: Answer) -> str:
    """The answer and the roles, as a fragment without styles, scripts or figures."""
    template = template_environment().get_template("notebook.html")
    return template.render(answer=answer, roles=roles_table(answer))
