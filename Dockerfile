FROM python:3.11-slim

COPY . /src
RUN python -m venv /opt/aepo && /opt/aepo/bin/pip install --no-cache-dir /src

# Any user will do (Spaces use 1000, OpenEnv 65532), and only /tmp need be writable.
ENV PATH=/opt/aepo/bin:$PATH HOME=/tmp PYTHONDONTWRITEBYTECODE=1
USER 1000
WORKDIR /tmp

# Spaces look for 7860, and OpenEnv's tools for 8000.
EXPOSE 7860 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:7860/health', timeout=4)"]
CMD ["aepo", "serve", "--host", "0.0.0.0", "--port", "7860", "--port", "8000"]
