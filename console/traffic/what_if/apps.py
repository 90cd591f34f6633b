from django.apps import AppConfig


class WhatIfConfig(AppConfig):
    name = "console.traffic.what_if"
    label = "what_if"
