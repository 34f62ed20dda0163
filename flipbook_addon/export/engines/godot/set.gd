## Shows one member of a set: by its action, its seed, and the side that it is seen from.
## Written by Flipbook. CC0: use it in any game, with no credit.
extends Node

signal ended

const ACTIONS: Array[String] = @actions@
const SEEDS := @seeds@
const VIEWS := @views@

## Each member's scene. Views count fastest, and actions slowest.
@export var members: Array[PackedScene] = []
## The action to start with. If empty, the first.
@export var action := ""
## Which seed to show, or -1 for a random one.
@export var variant := -1
## Which view to show, or -1 to follow the camera in 3D. View 0 is from this node's +Z.
@export var view := -1
## Start a loop at a random moment, so that copies do not play in step.
@export var random_start := true

## The member that is showing.
var member: Node
var _made := {}
var _random_seed := 0


func _ready() -> void:
	play()


## Play from the start: the action of this name, or else the same one again.
func play(next_action := "") -> void:
	if next_action and next_action not in ACTIONS:
		push_error("There is no action '%s'. Choose from %s." % [next_action, ACTIONS])
		return
	action = next_action if next_action else action
	_random_seed = randi() % SEEDS
	_show_wanted()
	member.play()
	if member.LOOPS and random_start:
		member.played = randf()


## In 2D, show the view in which the effect heads this way on the screen. View 0 heads down.
func face(direction: Vector2) -> void:
	view = _nearest_view(atan2(-direction.x, direction.y))


func _process(_delta: float) -> void:
	_show_wanted()


func _nearest_view(angle: float) -> int:
	return posmod(roundi(angle / TAU * VIEWS), VIEWS)


func _seen_view() -> int:
	var camera := get_viewport().get_camera_3d()
	if not (camera and is_class("Node3D")):
		return 0
	var place: Transform3D = get("global_transform")
	var toward := camera.global_position - place.origin
	if camera.projection == Camera3D.PROJECTION_ORTHOGONAL:
		toward = camera.global_basis.z
	toward = place.basis.inverse() * toward
	return _nearest_view(atan2(toward.x, toward.z))


func _show_wanted() -> void:
	var take: int = maxi(ACTIONS.find(action), 0) * SEEDS + (_random_seed if variant < 0 else variant % SEEDS)
	var index := take * VIEWS + (_seen_view() if view < 0 else view % VIEWS)
	if index not in _made:
		_made[index] = members[index].instantiate()
		_made[index].random_start = false
		_made[index].ended.connect(ended.emit)
		add_child(_made[index])
	var next: Node = _made[index]
	if member and member != next:
		next.played = member.played
		next.visible = member.visible
		next.set_process(member.is_processing())
		member.visible = false
		member.set_process(false)
	member = next
