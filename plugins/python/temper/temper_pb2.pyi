from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

ACCEPT: Move
ACCEPT_HELD: Move
ADAPT: Operation
CURRENT: Call
DESCRIPTOR: _descriptor.FileDescriptor
DONE: Call
DRAW_PRIOR: Operation
EVALUATE: Operation
GRADIENT: Call
HOLD: Move
LINK: Operation
LINK_GRADIENT: Operation
OPERATION_UNSPECIFIED: Operation
PEER: Call
PROPOSE: Operation
REDRAW_PRIOR: Operation
RESUME: Operation
SIMULATE: Operation
START: Operation
STEP: Operation
TRY: Call
TRY_PRIOR: Call

class Advance(_message.Message):
    __slots__ = ["chains", "id", "iterations", "states"]
    CHAINS_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    chains: bytes
    id: int
    iterations: int
    states: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, id: _Optional[int] = ..., chains: _Optional[bytes] = ..., states: _Optional[_Iterable[bytes]] = ..., iterations: _Optional[int] = ...) -> None: ...

class Advanced(_message.Message):
    __slots__ = ["done", "draws", "states", "warmup"]
    DONE_FIELD_NUMBER: _ClassVar[int]
    DRAWS_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    WARMUP_FIELD_NUMBER: _ClassVar[int]
    done: bool
    draws: _containers.RepeatedCompositeFieldContainer[Frame]
    states: _containers.RepeatedScalarFieldContainer[bytes]
    warmup: _containers.RepeatedCompositeFieldContainer[Frame]
    def __init__(self, states: _Optional[_Iterable[bytes]] = ..., warmup: _Optional[_Iterable[_Union[Frame, _Mapping]]] = ..., draws: _Optional[_Iterable[_Union[Frame, _Mapping]]] = ..., done: bool = ...) -> None: ...

class Approximation(_message.Message):
    __slots__ = ["lessen_lower", "lower", "name", "raise_upper", "upper"]
    LESSEN_LOWER_FIELD_NUMBER: _ClassVar[int]
    LOWER_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RAISE_UPPER_FIELD_NUMBER: _ClassVar[int]
    UPPER_FIELD_NUMBER: _ClassVar[int]
    lessen_lower: str
    lower: float
    name: str
    raise_upper: str
    upper: float
    def __init__(self, name: _Optional[str] = ..., lower: _Optional[float] = ..., upper: _Optional[float] = ..., raise_upper: _Optional[str] = ..., lessen_lower: _Optional[str] = ...) -> None: ...

class Array(_message.Message):
    __slots__ = ["days", "levels", "not_categories", "not_numbers", "order_stated", "per", "values", "variable"]
    DAYS_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    NOT_CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    NOT_NUMBERS_FIELD_NUMBER: _ClassVar[int]
    ORDER_STATED_FIELD_NUMBER: _ClassVar[int]
    PER_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    days: bytes
    levels: _containers.RepeatedScalarFieldContainer[str]
    not_categories: str
    not_numbers: str
    order_stated: bool
    per: str
    values: bytes
    variable: Variable
    def __init__(self, variable: _Optional[_Union[Variable, _Mapping]] = ..., values: _Optional[bytes] = ..., levels: _Optional[_Iterable[str]] = ..., not_numbers: _Optional[str] = ..., not_categories: _Optional[str] = ..., order_stated: bool = ..., per: _Optional[str] = ..., days: _Optional[bytes] = ...) -> None: ...

class Coordinate(_message.Message):
    __slots__ = ["integer", "logit", "lower", "name", "periodic", "spread", "upper"]
    INTEGER_FIELD_NUMBER: _ClassVar[int]
    LOGIT_FIELD_NUMBER: _ClassVar[int]
    LOWER_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PERIODIC_FIELD_NUMBER: _ClassVar[int]
    SPREAD_FIELD_NUMBER: _ClassVar[int]
    UPPER_FIELD_NUMBER: _ClassVar[int]
    integer: bool
    logit: bool
    lower: float
    name: str
    periodic: bool
    spread: float
    upper: float
    def __init__(self, name: _Optional[str] = ..., lower: _Optional[float] = ..., upper: _Optional[float] = ..., integer: bool = ..., periodic: bool = ..., spread: _Optional[float] = ..., logit: bool = ...) -> None: ...

class Data(_message.Message):
    __slots__ = ["arrays", "first_edition", "lines", "source"]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    FIRST_EDITION_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    arrays: _containers.RepeatedCompositeFieldContainer[Array]
    first_edition: bool
    lines: _containers.RepeatedScalarFieldContainer[int]
    source: str
    def __init__(self, source: _Optional[str] = ..., arrays: _Optional[_Iterable[_Union[Array, _Mapping]]] = ..., lines: _Optional[_Iterable[int]] = ..., first_edition: bool = ...) -> None: ...

class Description(_message.Message):
    __slots__ = ["imports", "models", "proposals", "samplers_version"]
    IMPORTS_FIELD_NUMBER: _ClassVar[int]
    MODELS_FIELD_NUMBER: _ClassVar[int]
    PROPOSALS_FIELD_NUMBER: _ClassVar[int]
    SAMPLERS_VERSION_FIELD_NUMBER: _ClassVar[int]
    imports: str
    models: _containers.RepeatedCompositeFieldContainer[Entry]
    proposals: _containers.RepeatedCompositeFieldContainer[Entry]
    samplers_version: str
    def __init__(self, models: _Optional[_Iterable[_Union[Entry, _Mapping]]] = ..., proposals: _Optional[_Iterable[_Union[Entry, _Mapping]]] = ..., imports: _Optional[str] = ..., samplers_version: _Optional[str] = ...) -> None: ...

class Empty(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class Entry(_message.Message):
    __slots__ = ["help", "name", "needs", "options", "warmup", "warmup_per_coordinate"]
    HELP_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NEEDS_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    WARMUP_FIELD_NUMBER: _ClassVar[int]
    WARMUP_PER_COORDINATE_FIELD_NUMBER: _ClassVar[int]
    help: str
    name: str
    needs: Needs
    options: _containers.RepeatedCompositeFieldContainer[Option]
    warmup: int
    warmup_per_coordinate: int
    def __init__(self, name: _Optional[str] = ..., help: _Optional[str] = ..., options: _Optional[_Iterable[_Union[Option, _Mapping]]] = ..., needs: _Optional[_Union[Needs, _Mapping]] = ..., warmup: _Optional[int] = ..., warmup_per_coordinate: _Optional[int] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ["input", "key", "message", "offset", "point", "unsupported"]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    POINT_FIELD_NUMBER: _ClassVar[int]
    UNSUPPORTED_FIELD_NUMBER: _ClassVar[int]
    input: bool
    key: _containers.RepeatedScalarFieldContainer[str]
    message: str
    offset: int
    point: int
    unsupported: bool
    def __init__(self, message: _Optional[str] = ..., unsupported: bool = ..., point: _Optional[int] = ..., input: bool = ..., key: _Optional[_Iterable[str]] = ..., offset: _Optional[int] = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ["words"]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    words: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, words: _Optional[_Iterable[float]] = ...) -> None: ...

class Indexing(_message.Message):
    __slots__ = ["columns"]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    columns: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, columns: _Optional[_Iterable[str]] = ...) -> None: ...

class Instance(_message.Message):
    __slots__ = ["id"]
    ID_FIELD_NUMBER: _ClassVar[int]
    id: int
    def __init__(self, id: _Optional[int] = ...) -> None: ...

class List(_message.Message):
    __slots__ = ["items"]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Value]
    def __init__(self, items: _Optional[_Iterable[_Union[Value, _Mapping]]] = ...) -> None: ...

class Names(_message.Message):
    __slots__ = ["names"]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, names: _Optional[_Iterable[str]] = ...) -> None: ...

class Needs(_message.Message):
    __slots__ = ["continuous", "free", "gradient", "peers", "prior"]
    CONTINUOUS_FIELD_NUMBER: _ClassVar[int]
    FREE_FIELD_NUMBER: _ClassVar[int]
    GRADIENT_FIELD_NUMBER: _ClassVar[int]
    PEERS_FIELD_NUMBER: _ClassVar[int]
    PRIOR_FIELD_NUMBER: _ClassVar[int]
    continuous: bool
    free: bool
    gradient: bool
    peers: bool
    prior: bool
    def __init__(self, free: bool = ..., gradient: bool = ..., continuous: bool = ..., peers: bool = ..., prior: bool = ...) -> None: ...

class OpenLane(_message.Message):
    __slots__ = ["host_bell", "memory", "plugin_bell", "token"]
    HOST_BELL_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    PLUGIN_BELL_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    host_bell: str
    memory: str
    plugin_bell: str
    token: int
    def __init__(self, memory: _Optional[str] = ..., plugin_bell: _Optional[str] = ..., host_bell: _Optional[str] = ..., token: _Optional[int] = ...) -> None: ...

class OpenModel(_message.Message):
    __slots__ = ["data", "derived", "dir", "id", "leave_one_out", "name", "options", "params", "pointwise", "seed", "worker"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    DERIVED_FIELD_NUMBER: _ClassVar[int]
    DIR_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    LEAVE_ONE_OUT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    POINTWISE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    data: Data
    derived: Variables
    dir: str
    id: int
    leave_one_out: bool
    name: str
    options: Table
    params: _containers.RepeatedCompositeFieldContainer[Param]
    pointwise: bool
    seed: int
    worker: int
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., options: _Optional[_Union[Table, _Mapping]] = ..., params: _Optional[_Iterable[_Union[Param, _Mapping]]] = ..., data: _Optional[_Union[Data, _Mapping]] = ..., dir: _Optional[str] = ..., pointwise: bool = ..., worker: _Optional[int] = ..., derived: _Optional[_Union[Variables, _Mapping]] = ..., leave_one_out: bool = ..., seed: _Optional[int] = ...) -> None: ...

class OpenProposal(_message.Message):
    __slots__ = ["coordinates", "id", "name", "options", "peers", "state", "worker"]
    COORDINATES_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PEERS_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    coordinates: _containers.RepeatedCompositeFieldContainer[Coordinate]
    id: int
    name: str
    options: Table
    peers: int
    state: State
    worker: int
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., options: _Optional[_Union[Table, _Mapping]] = ..., coordinates: _Optional[_Iterable[_Union[Coordinate, _Mapping]]] = ..., peers: _Optional[int] = ..., worker: _Optional[int] = ..., state: _Optional[_Union[State, _Mapping]] = ...) -> None: ...

class Option(_message.Message):
    __slots__ = ["default", "help", "name", "type"]
    DEFAULT_FIELD_NUMBER: _ClassVar[int]
    HELP_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    default: str
    help: str
    name: str
    type: str
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., default: _Optional[str] = ..., help: _Optional[str] = ...) -> None: ...

class Param(_message.Message):
    __slots__ = ["kind", "lower", "upper", "variable"]
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    COLUMN_SIMPLEX: Param.Kind
    CONTINUOUS: Param.Kind
    CORRELATION: Param.Kind
    CORRELATION_FACTOR: Param.Kind
    COVARIANCE: Param.Kind
    COVARIANCE_FACTOR: Param.Kind
    INTEGER: Param.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    LOWER_FIELD_NUMBER: _ClassVar[int]
    ORDERED: Param.Kind
    PERIODIC: Param.Kind
    SIMPLEX: Param.Kind
    UNIT_VECTOR: Param.Kind
    UPPER_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    ZERO_SUM: Param.Kind
    ZERO_SUM_MATRIX: Param.Kind
    kind: Param.Kind
    lower: _containers.RepeatedScalarFieldContainer[float]
    upper: _containers.RepeatedScalarFieldContainer[float]
    variable: Variable
    def __init__(self, variable: _Optional[_Union[Variable, _Mapping]] = ..., kind: _Optional[_Union[Param.Kind, str]] = ..., lower: _Optional[_Iterable[float]] = ..., upper: _Optional[_Iterable[float]] = ...) -> None: ...

class Probe(_message.Message):
    __slots__ = ["id", "x"]
    ID_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    id: int
    x: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, id: _Optional[int] = ..., x: _Optional[_Iterable[float]] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ["advanced", "derived", "description", "explanation", "failure", "frame", "responses", "spec", "state", "traits", "tuning"]
    ADVANCED_FIELD_NUMBER: _ClassVar[int]
    DERIVED_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    RESPONSES_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    TRAITS_FIELD_NUMBER: _ClassVar[int]
    TUNING_FIELD_NUMBER: _ClassVar[int]
    advanced: Advanced
    derived: Variables
    description: Description
    explanation: str
    failure: Failure
    frame: Frame
    responses: Responses
    spec: Spec
    state: State
    traits: Traits
    tuning: Tuning
    def __init__(self, frame: _Optional[_Union[Frame, _Mapping]] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ..., description: _Optional[_Union[Description, _Mapping]] = ..., spec: _Optional[_Union[Spec, _Mapping]] = ..., derived: _Optional[_Union[Variables, _Mapping]] = ..., traits: _Optional[_Union[Traits, _Mapping]] = ..., state: _Optional[_Union[State, _Mapping]] = ..., tuning: _Optional[_Union[Tuning, _Mapping]] = ..., advanced: _Optional[_Union[Advanced, _Mapping]] = ..., explanation: _Optional[str] = ..., responses: _Optional[_Union[Responses, _Mapping]] = ...) -> None: ...

class Request(_message.Message):
    __slots__ = ["advance", "close_model", "describe", "explain", "frame", "open_lane", "open_model", "open_proposal", "probe", "responses", "save", "tuning"]
    ADVANCE_FIELD_NUMBER: _ClassVar[int]
    CLOSE_MODEL_FIELD_NUMBER: _ClassVar[int]
    DESCRIBE_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    OPEN_LANE_FIELD_NUMBER: _ClassVar[int]
    OPEN_MODEL_FIELD_NUMBER: _ClassVar[int]
    OPEN_PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    PROBE_FIELD_NUMBER: _ClassVar[int]
    RESPONSES_FIELD_NUMBER: _ClassVar[int]
    SAVE_FIELD_NUMBER: _ClassVar[int]
    TUNING_FIELD_NUMBER: _ClassVar[int]
    advance: Advance
    close_model: Instance
    describe: Empty
    explain: Probe
    frame: Frame
    open_lane: OpenLane
    open_model: OpenModel
    open_proposal: OpenProposal
    probe: Probe
    responses: Instance
    save: Instance
    tuning: Instance
    def __init__(self, frame: _Optional[_Union[Frame, _Mapping]] = ..., describe: _Optional[_Union[Empty, _Mapping]] = ..., open_lane: _Optional[_Union[OpenLane, _Mapping]] = ..., open_model: _Optional[_Union[OpenModel, _Mapping]] = ..., probe: _Optional[_Union[Probe, _Mapping]] = ..., close_model: _Optional[_Union[Instance, _Mapping]] = ..., open_proposal: _Optional[_Union[OpenProposal, _Mapping]] = ..., save: _Optional[_Union[Instance, _Mapping]] = ..., tuning: _Optional[_Union[Instance, _Mapping]] = ..., advance: _Optional[_Union[Advance, _Mapping]] = ..., explain: _Optional[_Union[Probe, _Mapping]] = ..., responses: _Optional[_Union[Instance, _Mapping]] = ...) -> None: ...

class Response(_message.Message):
    __slots__ = ["arrays", "cells", "classes", "observed", "period", "rows", "variable"]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    OBSERVED_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    arrays: _containers.RepeatedScalarFieldContainer[str]
    cells: _containers.RepeatedScalarFieldContainer[int]
    classes: _containers.RepeatedScalarFieldContainer[str]
    observed: _containers.RepeatedScalarFieldContainer[float]
    period: float
    rows: _containers.RepeatedScalarFieldContainer[int]
    variable: Variable
    def __init__(self, variable: _Optional[_Union[Variable, _Mapping]] = ..., observed: _Optional[_Iterable[float]] = ..., classes: _Optional[_Iterable[str]] = ..., period: _Optional[float] = ..., rows: _Optional[_Iterable[int]] = ..., arrays: _Optional[_Iterable[str]] = ..., cells: _Optional[_Iterable[int]] = ...) -> None: ...

class Responses(_message.Message):
    __slots__ = ["responses"]
    RESPONSES_FIELD_NUMBER: _ClassVar[int]
    responses: _containers.RepeatedCompositeFieldContainer[Response]
    def __init__(self, responses: _Optional[_Iterable[_Union[Response, _Mapping]]] = ...) -> None: ...

class Spec(_message.Message):
    __slots__ = ["approximations", "categories", "defer_derived", "derived", "discontinuous", "draws_prior", "gradient", "indexed_by", "mixed_prior", "moving", "observes", "params", "pointwise", "prior", "prior_note", "random_derived", "redraws_prior", "scaled", "simulates", "starts", "unidentified", "vectorized", "wants_probe", "warnings"]
    class Prior(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class CategoriesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Names
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Names, _Mapping]] = ...) -> None: ...
    class IndexedByEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Indexing
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Indexing, _Mapping]] = ...) -> None: ...
    APPROXIMATIONS_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    DEFER_DERIVED_FIELD_NUMBER: _ClassVar[int]
    DERIVED_FIELD_NUMBER: _ClassVar[int]
    DISCONTINUOUS_FIELD_NUMBER: _ClassVar[int]
    DRAWS_PRIOR_FIELD_NUMBER: _ClassVar[int]
    GRADIENT_FIELD_NUMBER: _ClassVar[int]
    IMPROPER: Spec.Prior
    INDEXED_BY_FIELD_NUMBER: _ClassVar[int]
    MIXED_PRIOR_FIELD_NUMBER: _ClassVar[int]
    MOVING_FIELD_NUMBER: _ClassVar[int]
    NORMALISED: Spec.Prior
    NO_PRIOR: Spec.Prior
    OBSERVES_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    POINTWISE_FIELD_NUMBER: _ClassVar[int]
    PRIOR_FIELD_NUMBER: _ClassVar[int]
    PRIOR_NOTE_FIELD_NUMBER: _ClassVar[int]
    RANDOM_DERIVED_FIELD_NUMBER: _ClassVar[int]
    REDRAWS_PRIOR_FIELD_NUMBER: _ClassVar[int]
    SCALED_FIELD_NUMBER: _ClassVar[int]
    SIMULATES_FIELD_NUMBER: _ClassVar[int]
    STARTS_FIELD_NUMBER: _ClassVar[int]
    UNIDENTIFIED_FIELD_NUMBER: _ClassVar[int]
    UNNORMALISED: Spec.Prior
    VECTORIZED_FIELD_NUMBER: _ClassVar[int]
    WANTS_PROBE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    approximations: _containers.RepeatedCompositeFieldContainer[Approximation]
    categories: _containers.MessageMap[str, Names]
    defer_derived: bool
    derived: _containers.RepeatedCompositeFieldContainer[Variable]
    discontinuous: _containers.RepeatedScalarFieldContainer[str]
    draws_prior: bool
    gradient: bool
    indexed_by: _containers.MessageMap[str, Indexing]
    mixed_prior: str
    moving: _containers.RepeatedScalarFieldContainer[int]
    observes: bool
    params: _containers.RepeatedCompositeFieldContainer[Param]
    pointwise: _containers.RepeatedCompositeFieldContainer[Variable]
    prior: Spec.Prior
    prior_note: str
    random_derived: bool
    redraws_prior: bool
    scaled: _containers.RepeatedScalarFieldContainer[int]
    simulates: bool
    starts: bool
    unidentified: _containers.RepeatedScalarFieldContainer[str]
    vectorized: bool
    wants_probe: bool
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, params: _Optional[_Iterable[_Union[Param, _Mapping]]] = ..., derived: _Optional[_Iterable[_Union[Variable, _Mapping]]] = ..., pointwise: _Optional[_Iterable[_Union[Variable, _Mapping]]] = ..., defer_derived: bool = ..., gradient: bool = ..., prior: _Optional[_Union[Spec.Prior, str]] = ..., prior_note: _Optional[str] = ..., vectorized: bool = ..., starts: bool = ..., draws_prior: bool = ..., redraws_prior: bool = ..., wants_probe: bool = ..., indexed_by: _Optional[_Mapping[str, Indexing]] = ..., discontinuous: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ..., observes: bool = ..., simulates: bool = ..., categories: _Optional[_Mapping[str, Names]] = ..., mixed_prior: _Optional[str] = ..., random_derived: bool = ..., unidentified: _Optional[_Iterable[str]] = ..., approximations: _Optional[_Iterable[_Union[Approximation, _Mapping]]] = ..., moving: _Optional[_Iterable[int]] = ..., scaled: _Optional[_Iterable[int]] = ...) -> None: ...

class State(_message.Message):
    __slots__ = ["content"]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    def __init__(self, content: _Optional[bytes] = ...) -> None: ...

class Table(_message.Message):
    __slots__ = ["entries"]
    class EntriesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.MessageMap[str, Value]
    def __init__(self, entries: _Optional[_Mapping[str, Value]] = ...) -> None: ...

class Traits(_message.Message):
    __slots__ = ["adapts", "jump"]
    ADAPTS_FIELD_NUMBER: _ClassVar[int]
    JUMP_FIELD_NUMBER: _ClassVar[int]
    adapts: bool
    jump: bool
    def __init__(self, jump: bool = ..., adapts: bool = ...) -> None: ...

class Tuning(_message.Message):
    __slots__ = ["values"]
    class ValuesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Frame
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Frame, _Mapping]] = ...) -> None: ...
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.MessageMap[str, Frame]
    def __init__(self, values: _Optional[_Mapping[str, Frame]] = ...) -> None: ...

class Value(_message.Message):
    __slots__ = ["flag", "integer", "list", "number", "table", "text"]
    FLAG_FIELD_NUMBER: _ClassVar[int]
    INTEGER_FIELD_NUMBER: _ClassVar[int]
    LIST_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    flag: bool
    integer: int
    list: List
    number: float
    table: Table
    text: str
    def __init__(self, flag: bool = ..., integer: _Optional[int] = ..., number: _Optional[float] = ..., text: _Optional[str] = ..., list: _Optional[_Union[List, _Mapping]] = ..., table: _Optional[_Union[Table, _Mapping]] = ...) -> None: ...

class Variable(_message.Message):
    __slots__ = ["name", "shape"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    name: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ...) -> None: ...

class Variables(_message.Message):
    __slots__ = ["variables"]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    variables: _containers.RepeatedCompositeFieldContainer[Variable]
    def __init__(self, variables: _Optional[_Iterable[_Union[Variable, _Mapping]]] = ...) -> None: ...

class Operation(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Call(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Move(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
