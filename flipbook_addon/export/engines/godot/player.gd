## Gives a flipbook a clock of its own: a one-shot ends, and each copy of a loop starts elsewhere.
## Written by Flipbook. CC0: use it in any game, with no credit.
extends Node

signal ended

enum { TIME, PHASE, PARTICLE_AGE }

const SECONDS := @seconds@
## In a shared atlas, each action and seed has its own length.
const TAKE_SECONDS: Array[float] = [@take_seconds@]
const LOOPS := @loops@

## Start a loop at a random moment, so that copies do not play in step.
@export var random_start := true
## Remove the node when it ends, instead of hiding it.
@export var free_when_ended := false

## The fraction of it that has played.
var played := 0.0:
	set(value):
		played = value
		_show()

var _chance := 0.0
var _head_start := 0.0
var _put_out := 0.0
var _put_out_rate := 0.0
var _own_material: ShaderMaterial


func _ready() -> void:
	_head_start = randf() if LOOPS and random_start else 0.0
	_start()


## Play from the start. A loop that was put out grows back, as quickly as it went.
func play() -> void:
	_put_out = _put_out if LOOPS else 0.0
	_put_out_rate = -absf(_put_out_rate)
	_start()
	set("visible", true)
	set_process(true)
	if _has_particles():
		call("restart")


## Put it out: a card erodes away over `seconds`, and particles live out their lives.
func stop(seconds := 0.6) -> void:
	if _has_particles():
		set("emitting", false)
		seconds = get("lifetime")
	_put_out_rate = 1.0 / maxf(seconds, 0.001)


## The moment that it shows, from 0 to 1.
func shown_phase() -> float:
	var phase: float = setting("phase", 0.0) + (0.0 if setting("timing", TIME) == PHASE else _head_start + played)
	return fposmod(phase, 1.0) if LOOPS else phase


## How much of it shows, from 0 to 1.
func strength() -> float:
	return (1.0 - _put_out) * (1.0 - setting("erosion", 0.0))


## One of its material's parameters.
func setting(key: String, usual: Variant) -> Variant:
	var used := get(_slot()) as ShaderMaterial
	var value: Variant = used.get_shader_parameter(key) if used else null
	return usual if value == null else value


func _start() -> void:
	_chance = randf()
	played = 0.0


## The node takes a copy of its material, unless that needs nothing from this script.
func _show() -> void:
	var used := get(_slot()) as ShaderMaterial
	var timing: int = setting("timing", TIME)
	var is_shared := (timing == PHASE and TAKE_SECONDS.size() == 1) or (timing == PARTICLE_AGE and not LOOPS)
	if not used or (is_shared and (_put_out_rate == 0.0 or _has_particles())):
		return
	if used != _own_material:
		_own_material = used.duplicate()
		set(_slot(), _own_material)
	_own_material.set_shader_parameter(&"played", played)
	_own_material.set_shader_parameter(&"head_start", _head_start)
	_own_material.set_shader_parameter(&"own_chance", _chance)
	_own_material.set_shader_parameter(&"put_out", 0.0 if _has_particles() else _put_out)


func _slot() -> StringName:
	return &"material" if is_class("CanvasItem") else &"material_override"


func _has_particles() -> bool:
	return is_class("GPUParticles3D")


func _process(delta: float) -> void:
	_put_out = clampf(_put_out + delta * _put_out_rate, 0.0, 1.0)
	var has_ended := _put_out == 1.0
	if _has_particles():
		played += delta * get("speed_scale") / get("lifetime")
		# The last of a burst is born later than the first.
		has_ended = has_ended or (get("one_shot") and played > 2.0 - get("explosiveness"))
		if get("one_shot") and LOOPS:
			_put_out = maxf(_put_out, smoothstep(0.5, 1.3, played))
	elif setting("timing", TIME) == TIME:
		var chosen: int = setting("variant", -1)
		var take := mini(chosen if chosen >= 0 else int(_chance * TAKE_SECONDS.size()), TAKE_SECONDS.size() - 1)
		var next: float = played + delta * setting("speed", 1.0) / TAKE_SECONDS[take]
		played = fposmod(next, 1.0) if LOOPS else maxf(next, 0.0)
		has_ended = has_ended or played > 1.0
	elif _put_out_rate:
		_show()
	if has_ended:
		set("visible", false)
		set_process(false)
		ended.emit()
		if free_when_ended:
			queue_free()
