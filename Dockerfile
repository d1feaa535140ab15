FROM python:3.14-slim

# cuda12 or cuda13 makes the image of a GPU worker.
ARG EXTRA=""
WORKDIR /src
COPY . .
RUN pip install --no-cache-dir -c requirements.lock ".${EXTRA:+[$EXTRA]}" \
    && useradd --create-home --uid 1000 elmscreen \
    && install -d -o elmscreen -m 700 /data /cache

USER elmscreen
WORKDIR /home/elmscreen
ENV ELMSCREEN_HOST=0.0.0.0 ELMSCREEN_DATA_DIR=/data NUMBA_CACHE_DIR=/cache CUPY_CACHE_DIR=/cache
EXPOSE 8000
HEALTHCHECK CMD ["elmscreen", "health", "site"]
CMD ["elmscreen", "serve"]
