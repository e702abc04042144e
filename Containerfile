# For hosts that cannot confine student code themselves. See docs/security.md.
FROM docker.io/library/python:3.15-slim
RUN apt-get update && apt-get install -y --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.txt /source && rm -rf /source
WORKDIR /work
ENTRYPOINT ["vidra"]
