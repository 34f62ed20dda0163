## Gives a flipbook a clock of its own: a one-shot ends, and each copy of a loop starts elsewhere.
## Written by Flipbook. CC0: use it in any game, with no credit.
extends Node

signal ended

enum { TIME, PHASE, PARTICLE_AGE }

const SECONDS := 0.04166667
## In a shared atlas, each action and seed has its own length.
const TAKE_SECONDS: Array[float] = [0.04166667]
const LOOPS := false

## Start a loop at a random moment, so that copies do not play in step.
@export var random_start := true
## Remove the node when a one-shot ends, instead of hiding it.
@export var free_when_ended := false

## The share of it that has played.
var played := 0.0:
	set(value):
		played = value
		_show()

var _chance := 0.0
var _head_start := 0.0
var _own_material: ShaderMaterial


func _ready() -> void:
	_head_start = randf() if LOOPS and random_start else 0.0
	_start()


## Play from the start.
func play() -> void:
	_start()
	set("visible", true)
	set_process(true)


func _start() -> void:
	_chance = randf()
	played = 0.0


## The node takes a copy of its material, unless that needs nothing from this script.
func _show() -> void:
	var used := get(_slot()) as ShaderMaterial
	var timing: int = _setting("timing", TIME)
	if not used or (timing == PHASE and TAKE_SECONDS.size() == 1) or (timing == PARTICLE_AGE and not LOOPS):
		return
	if used != _own_material:
		_own_material = used.duplicate()
		set(_slot(), _own_material)
	_own_material.set_shader_parameter(&"played", played)
	_own_material.set_shader_parameter(&"head_start", _head_start)
	_own_material.set_shader_parameter(&"own_chance", _chance)


func _slot() -> StringName:
	return &"material" if is_class("CanvasItem") else &"material_override"


func _process(delta: float) -> void:
	if _setting("timing", TIME) != TIME:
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
	var used := get(_slot()) as ShaderMaterial
	var value: Variant = used.get_shader_parameter(key) if used else null
	return usual if value == null else value
