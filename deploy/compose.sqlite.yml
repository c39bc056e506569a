# One replica, with its record in SQLite. Put a reverse proxy with TLS in front of port 8080.
name: planward

services:
  planward:
    build: ..
    restart: unless-stopped
    environment:
      PLANWARD_PUBLIC_URL: ${PLANWARD_PUBLIC_URL:?set it to the address that GitHub reaches the service at}
    env_file:
      # Any other settings.
      - path: .env
        required: false
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 45s

volumes:
  data:
