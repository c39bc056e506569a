# The same service with its record in PostgreSQL. The volume `data` holds the App's credentials.
name: planward

services:
  planward:
    extends:
      file: compose.sqlite.yml
      service: planward
    environment:
      PLANWARD_DATABASE_URL: postgres://planward@postgres/planward
      # Outside the URL, the password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a password for the database}
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: planward
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a password for the database}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, planward]
      interval: 5s
      retries: 12

volumes:
  data:
  postgres:
