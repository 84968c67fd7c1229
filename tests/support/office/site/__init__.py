"""A Django project with nothing but the stock admin site."""
