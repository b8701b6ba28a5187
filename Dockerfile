# UNTESTED: this image has not been built. docs/team-server.md says how to run it.
FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[team]" \
    && rm -r /source \
    && useradd --create-home --uid 10001 byheart \
    && install -d -o byheart -m 700 /data

USER byheart
ENV BYHEART_HOME=/data
VOLUME /data
EXPOSE 8765
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/healthz')"]
CMD ["byheart", "team", "serve", "--host", "0.0.0.0"]
