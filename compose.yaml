# docs/guides/containers.md explains this file.
services:
  ringside:
    build: .
    command: ["--nodes", "3", "--no-demo"]
    environment:
      # Choose another secret before you let other machines connect.
      RINGSIDE_AWS_KEY: local:local-secret
      # The service's name is in the queue URLs and the variables that Ringside hands out.
      RINGSIDE_API_URL: http://ringside:8000
      RINGSIDE_ALLOWED_HOSTS: ringside,127.0.0.1,localhost
    ports:
      - 127.0.0.1:8000:8000
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
    stop_grace_period: 1m

  # Stands for your application: `docker compose run --rm app`. It borrows Ringside's image for its boto3.
  app:
    build: .
    profiles: [example]
    entrypoint: ["python", "-c", "import boto3; print(boto3.client('dynamodb').list_tables()['TableNames'])"]
    environment:
      AWS_ENDPOINT_URL: http://ringside:8000
      AWS_ACCESS_KEY_ID: local
      AWS_SECRET_ACCESS_KEY: local-secret
      AWS_REGION: us-east-1
      AWS_DEFAULT_REGION: us-east-1
      RINGSIDE_URL: http://ringside:8080
    depends_on:
      ringside:
        condition: service_healthy

volumes:
  data:
