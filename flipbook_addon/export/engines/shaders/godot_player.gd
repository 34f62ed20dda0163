## Gives a flipbook a clock of its own: a one-shot ends, and each copy of a loop starts elsewhere.
## Written by Flipbook. CC0: use it in any game, with no credit.
extends Node

signal ended

const SECONDS := @seconds@
## In a shared atlas, each action and seed has its own length.
const TAKE_SECONDS: Array[float] = [@take_seconds@]
const LOOPS := @loops@

## Start a loop at a random moment, so that copies do not play in step.
@export var random_start := true
## Remove the node when a one-shot ends, instead of hiding it.
@export var free_when_ended := false

## The share of it that has played.
var played := 0.0:
	set(value):
		played = value
		call("set_instance_shader_parameter", "played", value)

var _chance := 0.0


func _ready() -> void:
	if LOOPS and random_start:
		call("set_instance_shader_parameter", "head_start", randf())
	_start()


## Play from the start.
func play() -> void:
	_start()
	set("visible", true)
	set_process(true)


func _start() -> void:
	played = 0.0
	_chance = randf()
	call("set_instance_shader_parameter", "own_chance", _chance)


func _process(delta: float) -> void:
	if _setting("timing", 0) != 0:
		return
	var chosen: int = _setting("variant", -1)
	var take := mini(chosen if chosen >= 0 else int(_chance * TAKE_SECONDS.size()), TAKE_SECONDS.size() - 1)
	var next: float = played + delta * _setting("speed", 1.0) / TAKE_SECONDS[take]
	played = fposmod(next, 1.0) if LOOPS else maxf(next, 0.0)
	if played > 1.0:
		set("visible", false)
		set_process(false)
		ended.emit()
		if free_when_ended:
			queue_free()


func _setting(key: String, usual: Variant) -> Variant:
	var used := get("material" if is_class("CanvasItem") else "material_override") as ShaderMaterial
	var value: Variant = used.get_shader_parameter(key) if used else null
	return usual if value == null else value
