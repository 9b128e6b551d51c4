FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/studyplatform \
    && /opt/studyplatform/bin/pip install --no-cache-dir -r requirements.txt -r requirements-s3.txt -c requirements-dev.txt ".[parquet]"

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home studyplatform && install -d -o studyplatform -m 700 /data
COPY --from=build /opt/studyplatform /opt/studyplatform
ENV PATH=/opt/studyplatform/bin:$PATH STUDYPLATFORM_HOME=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
CMD ["studyplatform", "serve", "--host", "0.0.0.0"]
