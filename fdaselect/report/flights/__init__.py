"""flights.html: the page that shows single flights, and so is not one to hand on."""

from .page import flights_html, write_flights

__all__ = ["flights_html", "write_flights"]
