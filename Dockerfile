# Interlock with no tools. docs/kubernetes.md shows how to add yours.
ARG PYTHON=python:3.13-slim

FROM ${PYTHON} AS build
ARG EXTRAS="--extra openai --extra anthropic --extra google --extra mcp --extra z3 --extra otel"
ENV UV_PROJECT_ENVIRONMENT=/opt/interlock UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_PYTHON_DOWNLOADS=never
# Made by venv rather than uv, so that images built on this one have pip.
RUN pip install --no-cache-dir uv && python -m venv /opt/interlock
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --inexact --no-default-groups --no-install-project ${EXTRAS}
COPY README.md LICENSE ./
COPY migrations migrations
COPY storage storage
COPY scheduler scheduler
RUN uv sync --frozen --inexact --no-default-groups --no-editable ${EXTRAS}

FROM ${PYTHON}
# tini reaps what command tools leave behind, and passes SIGTERM on.
RUN apt-get update \
    && apt-get install -y --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /tmp --no-create-home interlock
COPY --from=build /opt/interlock /opt/interlock
ENV PATH=/opt/interlock/bin:$PATH PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
WORKDIR /app
USER 10001:10001
EXPOSE 8080
ENTRYPOINT ["tini", "--"]
CMD ["interlock", "serve", "--host=0.0.0.0", "--port=8080"]
