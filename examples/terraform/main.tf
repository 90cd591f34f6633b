# An order service's data, written for AWS. Nothing in it knows of Ringside.

terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws", version = "~> 6.0" }
  }
}

variable "replica_region" {
  default = "eu-north-1"
}

provider "aws" {
  default_tags {
    tags = { team = "shop" }
  }
}

data "aws_caller_identity" "current" {}

data "aws_kms_key" "queues" {
  key_id = "alias/aws/sqs"
}

resource "aws_dynamodb_table" "orders" {
  name             = "orders"
  hash_key         = "id"
  read_capacity    = 5
  write_capacity   = 5
  stream_enabled   = true
  stream_view_type = "NEW_AND_OLD_IMAGES"

  attribute {
    name = "id"
    type = "S"
  }
  attribute {
    name = "customer"
    type = "S"
  }
  global_secondary_index {
    name            = "by-customer"
    projection_type = "ALL"
    read_capacity   = 5
    write_capacity  = 5
    key_schema {
      attribute_name = "customer"
      key_type       = "HASH"
    }
  }
  ttl {
    attribute_name = "expires"
    enabled        = true
  }
  point_in_time_recovery {
    enabled                 = true
    recovery_period_in_days = 7
  }
  server_side_encryption {
    enabled = true
  }

  lifecycle {
    ignore_changes = [read_capacity, write_capacity, replica]
  }
}

locals {
  scaled = {
    table-read  = { kind = "table", side = "Read", path = "" }
    table-write = { kind = "table", side = "Write", path = "" }
    index-read  = { kind = "index", side = "Read", path = "/index/by-customer" }
    index-write = { kind = "index", side = "Write", path = "/index/by-customer" }
  }
}

resource "aws_appautoscaling_target" "orders" {
  for_each           = local.scaled
  service_namespace  = "dynamodb"
  resource_id        = "table/${aws_dynamodb_table.orders.name}${each.value.path}"
  scalable_dimension = "dynamodb:${each.value.kind}:${each.value.side}CapacityUnits"
  min_capacity       = 5
  max_capacity       = 200
}

resource "aws_appautoscaling_policy" "orders" {
  for_each           = aws_appautoscaling_target.orders
  name               = "orders-${each.key}"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = each.value.service_namespace
  resource_id        = each.value.resource_id
  scalable_dimension = each.value.scalable_dimension

  target_tracking_scaling_policy_configuration {
    target_value      = 70
    scale_in_cooldown = 60
    predefined_metric_specification {
      predefined_metric_type = "DynamoDB${local.scaled[each.key].side}CapacityUtilization"
    }
  }
}

# AWS gives a provisioned table a replica only once its writes auto-scale.
resource "aws_dynamodb_table_replica" "orders" {
  region                 = var.replica_region
  global_table_arn       = aws_dynamodb_table.orders.arn
  point_in_time_recovery = true
  depends_on             = [aws_appautoscaling_policy.orders]
}

resource "aws_dynamodb_table" "carts" {
  name             = "carts"
  hash_key         = "id"
  billing_mode     = "PAY_PER_REQUEST"
  stream_enabled   = true
  stream_view_type = "NEW_AND_OLD_IMAGES"

  attribute {
    name = "id"
    type = "S"
  }
  server_side_encryption {
    enabled = true
  }
  replica {
    region_name            = var.replica_region
    point_in_time_recovery = true
    propagate_tags         = true
  }
}

data "aws_iam_policy_document" "orders" {
  statement {
    sid       = "Reports"
    actions   = ["dynamodb:GetItem", "dynamodb:Query"]
    resources = [aws_dynamodb_table.orders.arn]
    principals {
      type        = "AWS"
      identifiers = ["arn:aws:iam::${data.aws_caller_identity.current.account_id}:root"]
    }
  }
}

resource "aws_dynamodb_resource_policy" "orders" {
  resource_arn = aws_dynamodb_table.orders.arn
  policy       = data.aws_iam_policy_document.orders.json
}

resource "aws_dynamodb_contributor_insights" "orders" {
  table_name = aws_dynamodb_table.orders.name
}

resource "aws_sqs_queue" "failed" {
  name                    = "payments-failed.fifo"
  fifo_queue              = true
  sqs_managed_sse_enabled = true
}

resource "aws_sqs_queue" "payments" {
  name                        = "payments.fifo"
  fifo_queue                  = true
  content_based_deduplication = true
  kms_master_key_id           = data.aws_kms_key.queues.arn
  redrive_policy              = jsonencode({ deadLetterTargetArn = aws_sqs_queue.failed.arn, maxReceiveCount = 5 })
}

resource "aws_sqs_queue_redrive_allow_policy" "failed" {
  queue_url            = aws_sqs_queue.failed.id
  redrive_allow_policy = jsonencode({ redrivePermission = "byQueue", sourceQueueArns = [aws_sqs_queue.payments.arn] })
}
