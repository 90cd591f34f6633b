"""The variables that point AWS clients and REST calls at a cluster."""


def client_variables(
    *, api_url: str, url: str, region: str, access_key_id: str, secret: str, token: str
) -> dict[str, str]:
    return {
        "AWS_ENDPOINT_URL_DYNAMODB": api_url,
        "AWS_ENDPOINT_URL_DYNAMODB_STREAMS": api_url,
        "AWS_ENDPOINT_URL_SQS": api_url,
        "AWS_ENDPOINT_URL_APPLICATION_AUTO_SCALING": api_url,
        "AWS_ENDPOINT_URL_KMS": api_url,
        "AWS_ENDPOINT_URL_STS": api_url,
        "AWS_ACCESS_KEY_ID": access_key_id,
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_REGION": region,
        "AWS_DEFAULT_REGION": region,
        "RINGSIDE_URL": url,
        "RINGSIDE_TOKEN": token,
    }
