import subprocess


def self_signed(folder, name="own"):
    """The paths of a certificate for 127.0.0.1 and of its key."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    make = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={name}"
    more = "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate
    subprocess.run([*make.split(), *more], check=True, capture_output=True)
    return certificate, key
