// Written by Flipbook. CC0: use it in any game, with no credit.

#if UNITY_EDITOR
using System;
using System.Collections.Generic;
using UnityEditor;
using UnityEditor.SceneManagement;
using UnityEngine;

// Draws the unlit card through the project's own pipeline, compares it with the pictures that were
// baked, and says what differs. It works in a scene of its own, and changes no asset.
public static class FlipbookCheck_@identifier@
{
    [Serializable] public class Entry { public string file; public int width, height; public bool srgb; }
    [Serializable] public class Wrong { public string fault; public int[] values; }
    [Serializable] public class Moment { public float phase; public string otherwise; public int[] values; public Wrong[] wrong; }
    [Serializable] public class Baked { public int side, block; public float white, tolerance, margin; public Entry[] textures; public Moment[] moments; }

    static readonly string[] TextureIds = { @texture_ids@ };

    static T Load<T>(string id) where T : UnityEngine.Object
    {
        var found = AssetDatabase.LoadAssetAtPath<T>(AssetDatabase.GUIDToAssetPath(id));
        if (found == null) throw new InvalidOperationException("A file of this flipbook is missing. Copy its folder again, with the .meta files.");
        return found;
    }

    [MenuItem("Tools/Flipbook/Check @identifier@")]
    public static void Run()
    {
        var baked = JsonUtility.FromJson<Baked>(Load<TextAsset>("@pictures_id@").text);
        var faults = new List<string>();
        for (int i = 0; i < TextureIds.Length; i++) faults.AddRange(ImportFaults(baked.textures[i], TextureIds[i]));
        string seen = PictureFault(baked);
        if (seen != "") faults.Add(seen);
        foreach (string fault in faults) Debug.LogError("Flipbook @identifier@: " + fault);
        if (faults.Count == 0) Debug.Log("Flipbook @identifier@: it plays as it was baked.");
    }

    static IEnumerable<string> ImportFaults(Entry entry, string id)
    {
        var texture = Load<Texture2D>(id);
        var importer = (TextureImporter)AssetImporter.GetAtPath(AssetDatabase.GUIDToAssetPath(id));
        if (texture.width != entry.width || texture.height != entry.height)
            yield return entry.file + " was resized. Raise its Max Size, and set Non-Power of 2 to None.";
        if (importer.textureType != TextureImporterType.Default) yield return entry.file + ": set Texture Type to Default.";
        if (importer.sRGBTexture != entry.srgb) yield return entry.file + ": turn " + (entry.srgb ? "on" : "off") + " sRGB.";
        if (importer.alphaIsTransparency) yield return entry.file + ": turn off Alpha Is Transparency.";
        if (!importer.mipmapEnabled) yield return entry.file + ": turn on Generate Mipmaps.";
        if (importer.filterMode == FilterMode.Point) yield return entry.file + ": set Filter Mode to Bilinear.";
    }

    static string PictureFault(Baked baked)
    {
        var scene = EditorSceneManager.NewPreviewScene();
        var target = RenderTexture.GetTemporary(baked.side * baked.block, baked.side * baked.block, 24, RenderTextureFormat.ARGB32);
        var material = new Material(Load<Material>("@material_id@"));
        bool wasAsync = ShaderUtil.allowAsyncCompilation;
        ShaderUtil.allowAsyncCompilation = false;
        try
        {
            // It sees from (0, 0) to (1, 1). A preview camera has no post-processing.
            var camera = new GameObject("Camera").AddComponent<Camera>();
            EditorSceneManager.MoveGameObjectToScene(camera.gameObject, scene);
            camera.scene = scene;
            camera.cameraType = CameraType.Preview;
            camera.orthographic = true;
            camera.orthographicSize = 0.5f;
            camera.clearFlags = CameraClearFlags.SolidColor;
            camera.backgroundColor = new Color(0.4f, 0.4f, 0.4f);
            camera.transform.position = new Vector3(0.5f, 0.5f, -1);
            camera.targetTexture = target;
            Color[] backdrop = Drawn(baked, camera);

            var card = (GameObject)PrefabUtility.InstantiatePrefab(Load<GameObject>("@prefab_id@"), scene);
            card.transform.localScale = new Vector3(1 / @card_width@f, 1 / @card_height@f, 1);
            card.transform.position = new Vector3(-(@card_left@f) / @card_width@f, -(@card_bottom@f) / @card_height@f, 0);
            material.SetFloat("_Variant", 0);
            material.SetFloat("_FadeOut", 0);
            card.GetComponent<MeshRenderer>().sharedMaterial = material;
            var player = card.GetComponent<Flipbook_@identifier@>();
            player.facing = Flipbook_@identifier@.Facing.Fixed;
            foreach (Moment moment in baked.moments)
            {
                player.HoldAt(moment.phase);
                string fault = Verdict(baked, moment, Drawn(baked, camera), backdrop);
                if (fault != "") return fault;
            }
            return "";
        }
        finally
        {
            ShaderUtil.allowAsyncCompilation = wasAsync;
            EditorSceneManager.ClosePreviewScene(scene);
            RenderTexture.ReleaseTemporary(target);
            UnityEngine.Object.DestroyImmediate(material);
        }
    }

    // The mean linear light of each block of pixels, from the top left.
    static Color[] Drawn(Baked baked, Camera camera)
    {
        int across = baked.side * baked.block;
        camera.Render();
        RenderTexture before = RenderTexture.active;
        RenderTexture.active = camera.targetTexture;
        var image = new Texture2D(across, across, TextureFormat.RGBA32, false);
        image.ReadPixels(new Rect(0, 0, across, across), 0, 0);
        RenderTexture.active = before;
        Color[] pixels = image.GetPixels(), means = new Color[baked.side * baked.side];
        UnityEngine.Object.DestroyImmediate(image);
        for (int i = 0; i < pixels.Length; i++)
            means[(across - 1 - i / across) / baked.block * baked.side + i % across / baked.block] += pixels[i].linear / (baked.block * baked.block);
        return means;
    }

    public static string Verdict(Baked baked, Moment moment, Color[] seen, Color[] backdrop)
    {
        float right = Error(baked, moment.values, seen, backdrop), least = right * baked.margin;
        // A project in the gamma color space blends in sRGB, which the shader can only make up for in part.
        float tolerance = baked.tolerance * (QualitySettings.activeColorSpace == ColorSpace.Gamma ? 4 : 1);
        string fault = right > tolerance ? moment.otherwise : "";
        foreach (Wrong wrong in moment.wrong)
        {
            float error = Error(baked, wrong.values, seen, backdrop);
            if (error >= least) continue;
            least = error;
            fault = wrong.fault;
        }
        return fault;
    }

    static float Error(Baked baked, int[] values, Color[] seen, Color[] backdrop)
    {
        float total = 0;
        for (int i = 0; i < seen.Length; i++)
            for (int channel = 0; channel < 3; channel++)
            {
                float light = values[4 * i + channel] / baked.white + (1 - values[4 * i + 3] / baked.white) * backdrop[i][channel];
                float miss = Mathf.Sqrt(Mathf.Min(light, 1)) - Mathf.Sqrt(Mathf.Min(seen[i][channel], 1));
                total += miss * miss;
            }
        return total / (3 * seen.Length);
    }
}
#endif
