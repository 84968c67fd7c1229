FROM python:3.12-slim-bookworm AS api
WORKDIR /src
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt ".[all]" \
    && useradd --system deskq && install -d -o deskq -m 700 /data /keys
WORKDIR /data
ENV DESKQ_DATA_DIR=/data DESKQ_LOG_FORMAT=json
USER deskq
CMD ["deskq", "api", "--host", "0.0.0.0"]

FROM api AS worker
# The worker stays root only to start the desktop's programs as another user.
USER root
RUN apt-get update && apt-get install -y --no-install-recommends \
        xvfb openbox xclip bubblewrap tesseract-ocr mousepad chromium at-spi2-core dbus-daemon \
        libreoffice-calc libreoffice-writer libreoffice-gtk3 \
        adwaita-icon-theme fonts-dejavu-core fonts-noto-cjk fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system desktop && chown root /data && install -d -m 1777 /tmp/.X11-unix
ENV DESKQ_DESKTOP_USER=desktop
CMD ["deskq", "worker", "--virtual", "1280x800"]
