"""`deskq doctor`: checks each thing that a worker on this machine depends on."""
