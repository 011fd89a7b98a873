from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Operation(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OPERATION_UNSPECIFIED: _ClassVar[Operation]
    EVALUATE: _ClassVar[Operation]
    START: _ClassVar[Operation]
    DRAW_PRIOR: _ClassVar[Operation]
    REDRAW_PRIOR: _ClassVar[Operation]
    STEP: _ClassVar[Operation]
    PROPOSE: _ClassVar[Operation]
    ADAPT: _ClassVar[Operation]
    RESUME: _ClassVar[Operation]
    SIMULATE: _ClassVar[Operation]

class Call(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DONE: _ClassVar[Call]
    CURRENT: _ClassVar[Call]
    GRADIENT: _ClassVar[Call]
    TRY: _ClassVar[Call]
    TRY_PRIOR: _ClassVar[Call]
    PEER: _ClassVar[Call]

class Move(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ACCEPT: _ClassVar[Move]
    HOLD: _ClassVar[Move]
    ACCEPT_HELD: _ClassVar[Move]
OPERATION_UNSPECIFIED: Operation
EVALUATE: Operation
START: Operation
DRAW_PRIOR: Operation
REDRAW_PRIOR: Operation
STEP: Operation
PROPOSE: Operation
ADAPT: Operation
RESUME: Operation
SIMULATE: Operation
DONE: Call
CURRENT: Call
GRADIENT: Call
TRY: Call
TRY_PRIOR: Call
PEER: Call
ACCEPT: Move
HOLD: Move
ACCEPT_HELD: Move

class Request(_message.Message):
    __slots__ = ("frame", "describe", "open_lane", "open_model", "probe", "close_model", "open_proposal", "save", "tuning", "advance", "explain", "responses")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    DESCRIBE_FIELD_NUMBER: _ClassVar[int]
    OPEN_LANE_FIELD_NUMBER: _ClassVar[int]
    OPEN_MODEL_FIELD_NUMBER: _ClassVar[int]
    PROBE_FIELD_NUMBER: _ClassVar[int]
    CLOSE_MODEL_FIELD_NUMBER: _ClassVar[int]
    OPEN_PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    SAVE_FIELD_NUMBER: _ClassVar[int]
    TUNING_FIELD_NUMBER: _ClassVar[int]
    ADVANCE_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    RESPONSES_FIELD_NUMBER: _ClassVar[int]
    frame: Frame
    describe: Empty
    open_lane: OpenLane
    open_model: OpenModel
    probe: Probe
    close_model: Instance
    open_proposal: OpenProposal
    save: Instance
    tuning: Instance
    advance: Advance
    explain: Probe
    responses: Instance
    def __init__(self, frame: _Optional[_Union[Frame, _Mapping]] = ..., describe: _Optional[_Union[Empty, _Mapping]] = ..., open_lane: _Optional[_Union[OpenLane, _Mapping]] = ..., open_model: _Optional[_Union[OpenModel, _Mapping]] = ..., probe: _Optional[_Union[Probe, _Mapping]] = ..., close_model: _Optional[_Union[Instance, _Mapping]] = ..., open_proposal: _Optional[_Union[OpenProposal, _Mapping]] = ..., save: _Optional[_Union[Instance, _Mapping]] = ..., tuning: _Optional[_Union[Instance, _Mapping]] = ..., advance: _Optional[_Union[Advance, _Mapping]] = ..., explain: _Optional[_Union[Probe, _Mapping]] = ..., responses: _Optional[_Union[Instance, _Mapping]] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("frame", "failure", "description", "spec", "derived", "traits", "state", "tuning", "advanced", "explanation", "responses")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    DERIVED_FIELD_NUMBER: _ClassVar[int]
    TRAITS_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    TUNING_FIELD_NUMBER: _ClassVar[int]
    ADVANCED_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    RESPONSES_FIELD_NUMBER: _ClassVar[int]
    frame: Frame
    failure: Failure
    description: Description
    spec: Spec
    derived: Variables
    traits: Traits
    state: State
    tuning: Tuning
    advanced: Advanced
    explanation: str
    responses: Responses
    def __init__(self, frame: _Optional[_Union[Frame, _Mapping]] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ..., description: _Optional[_Union[Description, _Mapping]] = ..., spec: _Optional[_Union[Spec, _Mapping]] = ..., derived: _Optional[_Union[Variables, _Mapping]] = ..., traits: _Optional[_Union[Traits, _Mapping]] = ..., state: _Optional[_Union[State, _Mapping]] = ..., tuning: _Optional[_Union[Tuning, _Mapping]] = ..., advanced: _Optional[_Union[Advanced, _Mapping]] = ..., explanation: _Optional[str] = ..., responses: _Optional[_Union[Responses, _Mapping]] = ...) -> None: ...

class Empty(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Instance(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: int
    def __init__(self, id: _Optional[int] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("message", "unsupported", "point", "input", "key", "offset")
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    UNSUPPORTED_FIELD_NUMBER: _ClassVar[int]
    POINT_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    message: str
    unsupported: bool
    point: int
    input: bool
    key: _containers.RepeatedScalarFieldContainer[str]
    offset: int
    def __init__(self, message: _Optional[str] = ..., unsupported: _Optional[bool] = ..., point: _Optional[int] = ..., input: _Optional[bool] = ..., key: _Optional[_Iterable[str]] = ..., offset: _Optional[int] = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ("words",)
    WORDS_FIELD_NUMBER: _ClassVar[int]
    words: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, words: _Optional[_Iterable[float]] = ...) -> None: ...

class OpenLane(_message.Message):
    __slots__ = ("memory", "plugin_bell", "host_bell", "token")
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    PLUGIN_BELL_FIELD_NUMBER: _ClassVar[int]
    HOST_BELL_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    memory: str
    plugin_bell: str
    host_bell: str
    token: int
    def __init__(self, memory: _Optional[str] = ..., plugin_bell: _Optional[str] = ..., host_bell: _Optional[str] = ..., token: _Optional[int] = ...) -> None: ...

class Description(_message.Message):
    __slots__ = ("models", "proposals", "imports", "samplers_version")
    MODELS_FIELD_NUMBER: _ClassVar[int]
    PROPOSALS_FIELD_NUMBER: _ClassVar[int]
    IMPORTS_FIELD_NUMBER: _ClassVar[int]
    SAMPLERS_VERSION_FIELD_NUMBER: _ClassVar[int]
    models: _containers.RepeatedCompositeFieldContainer[Entry]
    proposals: _containers.RepeatedCompositeFieldContainer[Entry]
    imports: str
    samplers_version: str
    def __init__(self, models: _Optional[_Iterable[_Union[Entry, _Mapping]]] = ..., proposals: _Optional[_Iterable[_Union[Entry, _Mapping]]] = ..., imports: _Optional[str] = ..., samplers_version: _Optional[str] = ...) -> None: ...

class Entry(_message.Message):
    __slots__ = ("name", "help", "options", "needs", "warmup", "warmup_per_coordinate")
    NAME_FIELD_NUMBER: _ClassVar[int]
    HELP_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    NEEDS_FIELD_NUMBER: _ClassVar[int]
    WARMUP_FIELD_NUMBER: _ClassVar[int]
    WARMUP_PER_COORDINATE_FIELD_NUMBER: _ClassVar[int]
    name: str
    help: str
    options: _containers.RepeatedCompositeFieldContainer[Option]
    needs: Needs
    warmup: int
    warmup_per_coordinate: int
    def __init__(self, name: _Optional[str] = ..., help: _Optional[str] = ..., options: _Optional[_Iterable[_Union[Option, _Mapping]]] = ..., needs: _Optional[_Union[Needs, _Mapping]] = ..., warmup: _Optional[int] = ..., warmup_per_coordinate: _Optional[int] = ...) -> None: ...

class Option(_message.Message):
    __slots__ = ("name", "type", "default", "help")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_FIELD_NUMBER: _ClassVar[int]
    HELP_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: str
    default: str
    help: str
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., default: _Optional[str] = ..., help: _Optional[str] = ...) -> None: ...

class Needs(_message.Message):
    __slots__ = ("free", "gradient", "continuous", "peers", "prior")
    FREE_FIELD_NUMBER: _ClassVar[int]
    GRADIENT_FIELD_NUMBER: _ClassVar[int]
    CONTINUOUS_FIELD_NUMBER: _ClassVar[int]
    PEERS_FIELD_NUMBER: _ClassVar[int]
    PRIOR_FIELD_NUMBER: _ClassVar[int]
    free: bool
    gradient: bool
    continuous: bool
    peers: bool
    prior: bool
    def __init__(self, free: _Optional[bool] = ..., gradient: _Optional[bool] = ..., continuous: _Optional[bool] = ..., peers: _Optional[bool] = ..., prior: _Optional[bool] = ...) -> None: ...

class Value(_message.Message):
    __slots__ = ("flag", "integer", "number", "text", "list", "table")
    FLAG_FIELD_NUMBER: _ClassVar[int]
    INTEGER_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    LIST_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    flag: bool
    integer: int
    number: float
    text: str
    list: List
    table: Table
    def __init__(self, flag: _Optional[bool] = ..., integer: _Optional[int] = ..., number: _Optional[float] = ..., text: _Optional[str] = ..., list: _Optional[_Union[List, _Mapping]] = ..., table: _Optional[_Union[Table, _Mapping]] = ...) -> None: ...

class List(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Value]
    def __init__(self, items: _Optional[_Iterable[_Union[Value, _Mapping]]] = ...) -> None: ...

class Table(_message.Message):
    __slots__ = ("entries",)
    class EntriesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.MessageMap[str, Value]
    def __init__(self, entries: _Optional[_Mapping[str, Value]] = ...) -> None: ...

class Variable(_message.Message):
    __slots__ = ("name", "shape")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    name: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ...) -> None: ...

class Variables(_message.Message):
    __slots__ = ("variables",)
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    variables: _containers.RepeatedCompositeFieldContainer[Variable]
    def __init__(self, variables: _Optional[_Iterable[_Union[Variable, _Mapping]]] = ...) -> None: ...

class Param(_message.Message):
    __slots__ = ("variable", "kind", "lower", "upper")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        CONTINUOUS: _ClassVar[Param.Kind]
        INTEGER: _ClassVar[Param.Kind]
        PERIODIC: _ClassVar[Param.Kind]
        ORDERED: _ClassVar[Param.Kind]
        SIMPLEX: _ClassVar[Param.Kind]
        ZERO_SUM: _ClassVar[Param.Kind]
        UNIT_VECTOR: _ClassVar[Param.Kind]
        COLUMN_SIMPLEX: _ClassVar[Param.Kind]
        ZERO_SUM_MATRIX: _ClassVar[Param.Kind]
        CORRELATION: _ClassVar[Param.Kind]
        CORRELATION_FACTOR: _ClassVar[Param.Kind]
        COVARIANCE: _ClassVar[Param.Kind]
        COVARIANCE_FACTOR: _ClassVar[Param.Kind]
    CONTINUOUS: Param.Kind
    INTEGER: Param.Kind
    PERIODIC: Param.Kind
    ORDERED: Param.Kind
    SIMPLEX: Param.Kind
    ZERO_SUM: Param.Kind
    UNIT_VECTOR: Param.Kind
    COLUMN_SIMPLEX: Param.Kind
    ZERO_SUM_MATRIX: Param.Kind
    CORRELATION: Param.Kind
    CORRELATION_FACTOR: Param.Kind
    COVARIANCE: Param.Kind
    COVARIANCE_FACTOR: Param.Kind
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    LOWER_FIELD_NUMBER: _ClassVar[int]
    UPPER_FIELD_NUMBER: _ClassVar[int]
    variable: Variable
    kind: Param.Kind
    lower: _containers.RepeatedScalarFieldContainer[float]
    upper: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, variable: _Optional[_Union[Variable, _Mapping]] = ..., kind: _Optional[_Union[Param.Kind, str]] = ..., lower: _Optional[_Iterable[float]] = ..., upper: _Optional[_Iterable[float]] = ...) -> None: ...

class Data(_message.Message):
    __slots__ = ("source", "arrays", "lines", "first_edition")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    FIRST_EDITION_FIELD_NUMBER: _ClassVar[int]
    source: str
    arrays: _containers.RepeatedCompositeFieldContainer[Array]
    lines: _containers.RepeatedScalarFieldContainer[int]
    first_edition: bool
    def __init__(self, source: _Optional[str] = ..., arrays: _Optional[_Iterable[_Union[Array, _Mapping]]] = ..., lines: _Optional[_Iterable[int]] = ..., first_edition: _Optional[bool] = ...) -> None: ...

class Array(_message.Message):
    __slots__ = ("variable", "values", "levels", "not_numbers", "not_categories", "order_stated", "per", "days")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    NOT_NUMBERS_FIELD_NUMBER: _ClassVar[int]
    NOT_CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    ORDER_STATED_FIELD_NUMBER: _ClassVar[int]
    PER_FIELD_NUMBER: _ClassVar[int]
    DAYS_FIELD_NUMBER: _ClassVar[int]
    variable: Variable
    values: bytes
    levels: _containers.RepeatedScalarFieldContainer[str]
    not_numbers: str
    not_categories: str
    order_stated: bool
    per: str
    days: bytes
    def __init__(self, variable: _Optional[_Union[Variable, _Mapping]] = ..., values: _Optional[bytes] = ..., levels: _Optional[_Iterable[str]] = ..., not_numbers: _Optional[str] = ..., not_categories: _Optional[str] = ..., order_stated: _Optional[bool] = ..., per: _Optional[str] = ..., days: _Optional[bytes] = ...) -> None: ...

class OpenModel(_message.Message):
    __slots__ = ("id", "name", "options", "params", "data", "dir", "pointwise", "worker", "derived", "leave_one_out")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    DIR_FIELD_NUMBER: _ClassVar[int]
    POINTWISE_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    DERIVED_FIELD_NUMBER: _ClassVar[int]
    LEAVE_ONE_OUT_FIELD_NUMBER: _ClassVar[int]
    id: int
    name: str
    options: Table
    params: _containers.RepeatedCompositeFieldContainer[Param]
    data: Data
    dir: str
    pointwise: bool
    worker: int
    derived: Variables
    leave_one_out: bool
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., options: _Optional[_Union[Table, _Mapping]] = ..., params: _Optional[_Iterable[_Union[Param, _Mapping]]] = ..., data: _Optional[_Union[Data, _Mapping]] = ..., dir: _Optional[str] = ..., pointwise: _Optional[bool] = ..., worker: _Optional[int] = ..., derived: _Optional[_Union[Variables, _Mapping]] = ..., leave_one_out: _Optional[bool] = ...) -> None: ...

class Spec(_message.Message):
    __slots__ = ("params", "derived", "pointwise", "defer_derived", "gradient", "prior", "prior_note", "vectorized", "starts", "draws_prior", "redraws_prior", "wants_probe", "indexed_by", "discontinuous", "warnings", "observes", "simulates", "categories", "mixed_prior", "random_derived")
    class Prior(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        NO_PRIOR: _ClassVar[Spec.Prior]
        IMPROPER: _ClassVar[Spec.Prior]
        UNNORMALISED: _ClassVar[Spec.Prior]
        NORMALISED: _ClassVar[Spec.Prior]
    NO_PRIOR: Spec.Prior
    IMPROPER: Spec.Prior
    UNNORMALISED: Spec.Prior
    NORMALISED: Spec.Prior
    class IndexedByEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Indexing
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Indexing, _Mapping]] = ...) -> None: ...
    class CategoriesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Names
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Names, _Mapping]] = ...) -> None: ...
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    DERIVED_FIELD_NUMBER: _ClassVar[int]
    POINTWISE_FIELD_NUMBER: _ClassVar[int]
    DEFER_DERIVED_FIELD_NUMBER: _ClassVar[int]
    GRADIENT_FIELD_NUMBER: _ClassVar[int]
    PRIOR_FIELD_NUMBER: _ClassVar[int]
    PRIOR_NOTE_FIELD_NUMBER: _ClassVar[int]
    VECTORIZED_FIELD_NUMBER: _ClassVar[int]
    STARTS_FIELD_NUMBER: _ClassVar[int]
    DRAWS_PRIOR_FIELD_NUMBER: _ClassVar[int]
    REDRAWS_PRIOR_FIELD_NUMBER: _ClassVar[int]
    WANTS_PROBE_FIELD_NUMBER: _ClassVar[int]
    INDEXED_BY_FIELD_NUMBER: _ClassVar[int]
    DISCONTINUOUS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    OBSERVES_FIELD_NUMBER: _ClassVar[int]
    SIMULATES_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    MIXED_PRIOR_FIELD_NUMBER: _ClassVar[int]
    RANDOM_DERIVED_FIELD_NUMBER: _ClassVar[int]
    params: _containers.RepeatedCompositeFieldContainer[Param]
    derived: _containers.RepeatedCompositeFieldContainer[Variable]
    pointwise: _containers.RepeatedCompositeFieldContainer[Variable]
    defer_derived: bool
    gradient: bool
    prior: Spec.Prior
    prior_note: str
    vectorized: bool
    starts: bool
    draws_prior: bool
    redraws_prior: bool
    wants_probe: bool
    indexed_by: _containers.MessageMap[str, Indexing]
    discontinuous: _containers.RepeatedScalarFieldContainer[str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    observes: bool
    simulates: bool
    categories: _containers.MessageMap[str, Names]
    mixed_prior: str
    random_derived: bool
    def __init__(self, params: _Optional[_Iterable[_Union[Param, _Mapping]]] = ..., derived: _Optional[_Iterable[_Union[Variable, _Mapping]]] = ..., pointwise: _Optional[_Iterable[_Union[Variable, _Mapping]]] = ..., defer_derived: _Optional[bool] = ..., gradient: _Optional[bool] = ..., prior: _Optional[_Union[Spec.Prior, str]] = ..., prior_note: _Optional[str] = ..., vectorized: _Optional[bool] = ..., starts: _Optional[bool] = ..., draws_prior: _Optional[bool] = ..., redraws_prior: _Optional[bool] = ..., wants_probe: _Optional[bool] = ..., indexed_by: _Optional[_Mapping[str, Indexing]] = ..., discontinuous: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ..., observes: _Optional[bool] = ..., simulates: _Optional[bool] = ..., categories: _Optional[_Mapping[str, Names]] = ..., mixed_prior: _Optional[str] = ..., random_derived: _Optional[bool] = ...) -> None: ...

class Names(_message.Message):
    __slots__ = ("names",)
    NAMES_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, names: _Optional[_Iterable[str]] = ...) -> None: ...

class Response(_message.Message):
    __slots__ = ("variable", "observed", "classes", "period", "rows", "arrays", "cells")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    OBSERVED_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    variable: Variable
    observed: _containers.RepeatedScalarFieldContainer[float]
    classes: _containers.RepeatedScalarFieldContainer[str]
    period: float
    rows: _containers.RepeatedScalarFieldContainer[int]
    arrays: _containers.RepeatedScalarFieldContainer[str]
    cells: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, variable: _Optional[_Union[Variable, _Mapping]] = ..., observed: _Optional[_Iterable[float]] = ..., classes: _Optional[_Iterable[str]] = ..., period: _Optional[float] = ..., rows: _Optional[_Iterable[int]] = ..., arrays: _Optional[_Iterable[str]] = ..., cells: _Optional[_Iterable[int]] = ...) -> None: ...

class Responses(_message.Message):
    __slots__ = ("responses",)
    RESPONSES_FIELD_NUMBER: _ClassVar[int]
    responses: _containers.RepeatedCompositeFieldContainer[Response]
    def __init__(self, responses: _Optional[_Iterable[_Union[Response, _Mapping]]] = ...) -> None: ...

class Indexing(_message.Message):
    __slots__ = ("columns",)
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    columns: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, columns: _Optional[_Iterable[str]] = ...) -> None: ...

class Probe(_message.Message):
    __slots__ = ("id", "x")
    ID_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    id: int
    x: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, id: _Optional[int] = ..., x: _Optional[_Iterable[float]] = ...) -> None: ...

class OpenProposal(_message.Message):
    __slots__ = ("id", "name", "options", "coordinates", "peers", "worker", "state")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    COORDINATES_FIELD_NUMBER: _ClassVar[int]
    PEERS_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    id: int
    name: str
    options: Table
    coordinates: _containers.RepeatedCompositeFieldContainer[Coordinate]
    peers: int
    worker: int
    state: State
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., options: _Optional[_Union[Table, _Mapping]] = ..., coordinates: _Optional[_Iterable[_Union[Coordinate, _Mapping]]] = ..., peers: _Optional[int] = ..., worker: _Optional[int] = ..., state: _Optional[_Union[State, _Mapping]] = ...) -> None: ...

class Coordinate(_message.Message):
    __slots__ = ("name", "lower", "upper", "integer", "periodic", "spread", "logit")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LOWER_FIELD_NUMBER: _ClassVar[int]
    UPPER_FIELD_NUMBER: _ClassVar[int]
    INTEGER_FIELD_NUMBER: _ClassVar[int]
    PERIODIC_FIELD_NUMBER: _ClassVar[int]
    SPREAD_FIELD_NUMBER: _ClassVar[int]
    LOGIT_FIELD_NUMBER: _ClassVar[int]
    name: str
    lower: float
    upper: float
    integer: bool
    periodic: bool
    spread: float
    logit: bool
    def __init__(self, name: _Optional[str] = ..., lower: _Optional[float] = ..., upper: _Optional[float] = ..., integer: _Optional[bool] = ..., periodic: _Optional[bool] = ..., spread: _Optional[float] = ..., logit: _Optional[bool] = ...) -> None: ...

class Traits(_message.Message):
    __slots__ = ("jump", "adapts")
    JUMP_FIELD_NUMBER: _ClassVar[int]
    ADAPTS_FIELD_NUMBER: _ClassVar[int]
    jump: bool
    adapts: bool
    def __init__(self, jump: _Optional[bool] = ..., adapts: _Optional[bool] = ...) -> None: ...

class State(_message.Message):
    __slots__ = ("content",)
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    def __init__(self, content: _Optional[bytes] = ...) -> None: ...

class Tuning(_message.Message):
    __slots__ = ("values",)
    class ValuesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Frame
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Frame, _Mapping]] = ...) -> None: ...
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.MessageMap[str, Frame]
    def __init__(self, values: _Optional[_Mapping[str, Frame]] = ...) -> None: ...

class Advance(_message.Message):
    __slots__ = ("id", "chains", "states", "iterations")
    ID_FIELD_NUMBER: _ClassVar[int]
    CHAINS_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    id: int
    chains: bytes
    states: _containers.RepeatedScalarFieldContainer[bytes]
    iterations: int
    def __init__(self, id: _Optional[int] = ..., chains: _Optional[bytes] = ..., states: _Optional[_Iterable[bytes]] = ..., iterations: _Optional[int] = ...) -> None: ...

class Advanced(_message.Message):
    __slots__ = ("states", "warmup", "draws", "done")
    STATES_FIELD_NUMBER: _ClassVar[int]
    WARMUP_FIELD_NUMBER: _ClassVar[int]
    DRAWS_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    states: _containers.RepeatedScalarFieldContainer[bytes]
    warmup: _containers.RepeatedCompositeFieldContainer[Frame]
    draws: _containers.RepeatedCompositeFieldContainer[Frame]
    done: bool
    def __init__(self, states: _Optional[_Iterable[bytes]] = ..., warmup: _Optional[_Iterable[_Union[Frame, _Mapping]]] = ..., draws: _Optional[_Iterable[_Union[Frame, _Mapping]]] = ..., done: _Optional[bool] = ...) -> None: ...
