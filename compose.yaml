# One gateway. docs/container.md says how to start it.
name: patchbay

services:
  gateway:
    build: .
    image: patchbay
    pull_policy: build
    restart: unless-stopped
    environment:
      PATCHBAY_TOKEN: ${PATCHBAY_TOKEN:?put PATCHBAY_TOKEN in .env}
    ports: ["8080:8080"]
    volumes: [data:/var/lib/liveagent]
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

volumes:
  data:
