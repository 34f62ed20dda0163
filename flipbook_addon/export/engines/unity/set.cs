// Written by Flipbook. CC0: use it in any game, with no credit.

using UnityEngine;
using UnityEngine.Events;

// Shows one member of a set: by its action, its seed, and the side that it is seen from.
public class FlipbookSet_@identifier@ : MonoBehaviour
{
    public static readonly string[] Actions = { @action_list@ };
    public const int Seeds = @seeds@, Views = @views@;

    [Tooltip("Each member's prefab. Views count fastest, and actions slowest")]
    public GameObject[] members;
    [Tooltip("The action to start with. If empty, the first")]
    public string action = "";
    [Tooltip("Which seed to show, or -1 for a random one")]
    public int variant = -1;
    [Tooltip("Which view to show, or -1 to follow the main camera. View 0 is from local -Z")]
    public int view = -1;
    public UnityEvent ended = new UnityEvent();

    static readonly float[] Seconds = { @member_seconds@ };
    static readonly bool[] Loops = { @member_loops@ };

    GameObject[] made;
    GameObject shown;
    int take;
    float phase;

    void OnEnable() { Play(action); }

    public void Play(string nextAction)
    {
        int place = string.IsNullOrEmpty(nextAction) ? 0 : System.Array.IndexOf(Actions, nextAction);
        if (place < 0) throw new System.ArgumentException("There is no action " + nextAction);
        action = nextAction;
        take = place * Seeds + (variant < 0 ? Random.Range(0, Seeds) : variant % Seeds);
        phase = Loops[take * Views] ? Random.value : 0;
    }

    int SeenView()
    {
        Camera eye = Camera.main;
        if (eye == null) return 0;
        Vector3 toward = eye.orthographic ? -eye.transform.forward : eye.transform.position - transform.position;
        toward = transform.InverseTransformDirection(toward);
        return (Mathf.RoundToInt(Mathf.Atan2(toward.x, -toward.z) / (2 * Mathf.PI) * Views) + Views) % Views;
    }

    void LateUpdate()
    {
        if (phase > 1) return;
        int index = take * Views + (view < 0 ? SeenView() : view % Views);
        phase += Time.deltaTime / Seconds[index];
        if (Loops[index]) phase = Mathf.Repeat(phase, 1);
        if (made == null) made = new GameObject[members.Length];
        if (made[index] == null) made[index] = Instantiate(members[index], transform);
        if (shown != null && shown != made[index]) shown.SetActive(false);
        shown = made[index];
        shown.SetActive(phase <= 1);
        if (phase <= 1) shown.SendMessage("HoldAt", phase);
        else ended.Invoke();
    }
}
