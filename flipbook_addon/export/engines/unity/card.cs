// Written by Flipbook. CC0: use it in any game, with no credit.

using UnityEngine;
using UnityEngine.Events;

// Draws the flipbook at its real size, with a clock of its own.
[ExecuteAlways, RequireComponent(typeof(MeshFilter), typeof(MeshRenderer))]
public class Flipbook_@identifier@ : MonoBehaviour
{
    public enum Facing { Fixed = 1, Camera = 2, Upright = 3 }

    public Facing facing = @stands@ ? Facing.Upright : Facing.Camera;
    public float speed = 1;
    [Tooltip("Start at a random moment, so that copies do not play in step")]
    public bool randomStart = Loops;
    public bool destroyWhenEnded;
    public UnityEvent ended = new UnityEvent();
@if firelight
    [Tooltip("Multiply the light that the fire casts. At 0, it casts none")]
    public float firelight = 1;
@end

    // In a shared atlas, each action and seed has its own length.
    static readonly double[] TakeSeconds = { @take_seconds@ };
    static readonly bool Loops = @loops@;
    // Each corner's x and y in meters from the pivot, then its u and v.
    static readonly Vector4[] Corners = { @corners@ };
    static Mesh card;
@if firelight
    // At even times: the lamp's linear color times its intensity, then its x and y in meters.
    static readonly float[,] LampKeys = { @lamp_keys@ };
    Light lamp;
@end

    MaterialPropertyBlock values;
    MeshRenderer drawn;
    float phase, chance;
    bool isHeld;

    static Mesh NewCard()
    {
        var triangles = new int[3 * (Corners.Length - 2)];
        for (int i = 0; i < Corners.Length - 2; i++)
        {
            triangles[3 * i + 1] = i + 2;
            triangles[3 * i + 2] = i + 1;
        }
        var mesh = new Mesh { hideFlags = HideFlags.DontSave };
        mesh.vertices = System.Array.ConvertAll(Corners, corner => new Vector3(corner.x, corner.y, 0));
        mesh.uv = System.Array.ConvertAll(Corners, corner => new Vector2(corner.z, corner.w));
        mesh.triangles = triangles;
        mesh.bounds = new Bounds(Vector3.zero, Vector3.one * 2 * @card_reach@f);
        return mesh;
    }

    void OnEnable()
    {
        if (card == null) card = NewCard();
        GetComponent<MeshFilter>().sharedMesh = card;
        drawn = GetComponent<MeshRenderer>();
        values = new MaterialPropertyBlock();
@if firelight
        lamp = new GameObject("Firelight") { hideFlags = HideFlags.DontSave }.AddComponent<Light>();
@end
        Play();
    }
@if firelight

    void OnDisable()
    {
        if (lamp == null) return;
        if (Application.isPlaying) Destroy(lamp.gameObject);
        else DestroyImmediate(lamp.gameObject);
    }

    float LampKey(int part)
    {
        float place = Mathf.Clamp(phase, 0, 0.9999f) * (LampKeys.GetLength(0) - 1);
        return Mathf.Lerp(LampKeys[(int)place, part], LampKeys[(int)place + 1, part], place % 1);
    }

    // The lamp follows the power, the color and the center of the fire.
    void ShowLamp()
    {
        var rays = new Color(LampKey(0), LampKey(1), LampKey(2));
        float scale = Mathf.Abs(transform.lossyScale.y), power = rays.maxColorComponent;
        lamp.enabled = drawn.enabled && firelight * power > 0;
        lamp.color = (rays / (power + 1e-6f)).gamma;
        lamp.intensity = firelight * power * scale * scale;
        lamp.range = @lamp_range@f * scale;
        Transform axes = facing == Facing.Fixed || Camera.main == null ? transform : Camera.main.transform;
        Vector3 place = transform.TransformPoint(new Vector3(0, LampKey(4), 0)) + axes.right * LampKey(3) * scale;
        lamp.transform.position = place;
        values.SetVector("_OwnLamp", new Vector4(place.x, place.y, place.z, 1));
    }
@end

    public void Play()
    {
        phase = !Application.isPlaying ? 0.5f : randomStart ? Random.value : 0;
        chance = Random.value;
        isHeld = false;
        drawn.enabled = true;
        Show();
    }

    // Show this share of it until the next call, as a set's script does.
    public void HoldAt(float share)
    {
        phase = share;
        isHeld = true;
        Show();
    }

    float Seconds()
    {
        var material = drawn.sharedMaterial;
        float chosen = material != null && material.HasProperty("_Variant") ? material.GetFloat("_Variant") : -1;
        int take = (int)(chosen < 0 ? chance * TakeSeconds.Length : chosen);
        return (float)TakeSeconds[Mathf.Min(take, TakeSeconds.Length - 1)];
    }

    void Update()
    {
        if (Application.isPlaying && drawn.enabled && !isHeld)
        {
            phase += Time.deltaTime * speed / Seconds();
            phase = Loops ? Mathf.Repeat(phase, 1) : phase;
            if (phase > 1)
            {
                drawn.enabled = false;
                ended.Invoke();
                if (destroyWhenEnded) Destroy(gameObject);
            }
        }
        Show();
    }

    void Show()
    {
        values.SetFloat("_Timing", 1);
        values.SetFloat("_Phase", phase);
        values.SetFloat("_Chance", chance);
        values.SetFloat("_Card", (float)facing);
@if firelight
        ShowLamp();
@end
        drawn.SetPropertyBlock(values);
    }
}
