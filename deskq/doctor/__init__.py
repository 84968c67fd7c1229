"""`deskq doctor`: checks each thing that a worker on this machine depends on."""

from deskq.doctor.checks import Doctor

__all__ = ["Doctor"]
