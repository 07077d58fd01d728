# TIGHTKNIT_DATA=/srv/graphs docker compose --file deploy/compose.yaml up --detach
# docker compose --file deploy/compose.yaml exec service tightknit submit /data/job.toml
name: tightknit
services:
  service:
    image: tightknit:local
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    # The port is published on the host's loopback only.
    command: [serve, --root, /data, --host, 0.0.0.0, --plain-http]
    ports: ["127.0.0.1:8750:8750"]
    volumes:
      - state:/state
      - ${TIGHTKNIT_DATA:-../configs}:/data
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    cap_drop: [ALL]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8750/health')"]
volumes:
  state:
