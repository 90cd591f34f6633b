"""The shapes of PartiQL and transaction requests, for OpenAPI. The engine validates them."""

from rest_framework.fields import BooleanField, CharField, DictField, IntegerField, ListField

from console.common.rest.serializers import Shape
from console.data.tables.api.item_shapes import MeteredSerializer, attributes


class StatementSerializer(Shape):
    Statement = CharField()
    Parameters = ListField(child=DictField(), required=False, help_text="A value for each question mark.")


class ExecuteSerializer(StatementSerializer, MeteredSerializer):
    ConsistentRead = BooleanField(required=False)
    Limit = IntegerField(required=False, min_value=1)
    NextToken = CharField(required=False)


class StatementPageSerializer(Shape):
    Items = ListField(child=attributes(), required=False)
    NextToken = CharField(required=False)
    LastEvaluatedKey = attributes()
    ConsumedCapacity = DictField(required=False)


class StatementBatchSerializer(MeteredSerializer):
    Statements = StatementSerializer(many=True)


class StatementTransactionSerializer(MeteredSerializer):
    TransactStatements = StatementSerializer(many=True)
    ClientRequestToken = CharField(required=False, max_length=36)


class ReadTransactionSerializer(MeteredSerializer):
    TransactItems = ListField(child=DictField(), help_text="Each holds a Get.")


class WriteTransactionSerializer(MeteredSerializer):
    TransactItems = ListField(
        child=DictField(), help_text="Each holds a Put, an Update, a Delete or a ConditionCheck."
    )
    ClientRequestToken = CharField(required=False, max_length=36)


class CommittedSerializer(Shape):
    ConsumedCapacity = ListField(child=DictField(), required=False)


class ResponsesSerializer(CommittedSerializer):
    Responses = ListField(child=DictField(), required=False, help_text="In the order of the request.")
