// The parts of UnityEngine and UnityEditor that the exported scripts use, declared from Unity's
// Scripting API reference. No registry here has Unity's own assemblies. Only the arithmetic works.

using System;

namespace UnityEngine
{
    public class Object
    {
        public HideFlags hideFlags { get; set; }
        public static void Destroy(Object obj) { }
        public static void DestroyImmediate(Object obj) { }
        public static T Instantiate<T>(T original, Transform parent) where T : Object { return original; }
    }
    public enum HideFlags { DontSave }
    public enum ColorSpace { Gamma, Linear }
    public enum FilterMode { Point, Bilinear }
    public enum CameraType { Game, Preview }
    public enum CameraClearFlags { Skybox, SolidColor }
    public enum TextureFormat { RGBA32 }
    public enum RenderTextureFormat { ARGB32 }
    public sealed class ExecuteAlways : Attribute { }
    public sealed class RequireComponent : Attribute { public RequireComponent(Type first, Type second) { } }
    [AttributeUsage(AttributeTargets.Field)] public class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }

    public struct Vector2 { public Vector2(float x, float y) { } }
    public struct Vector4 { public float x, y, z, w; public Vector4(float x, float y, float z, float w) : this() { } }
    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) : this() { }
        public static Vector3 zero { get; }
        public static Vector3 one { get; }
        public static Vector3 operator *(Vector3 a, float d) { return a; }
        public static Vector3 operator +(Vector3 a, Vector3 b) { return a; }
        public static Vector3 operator -(Vector3 a) { return a; }
        public static Vector3 operator -(Vector3 a, Vector3 b) { return a; }
    }
    public struct Color
    {
        public float r, g, b;
        public Color(float r, float g, float b) { this.r = r; this.g = g; this.b = b; }
        public Color gamma { get { return this; } }
        public float maxColorComponent { get { return Math.Max(r, Math.Max(g, b)); } }
        public Color linear { get { return this; } }
        public float this[int index] { get { return index == 0 ? r : index == 1 ? g : b; } }
        public static Color operator +(Color a, Color b) { return a; }
        public static Color operator /(Color a, float b) { return a; }
    }
    public struct Rect { public Rect(float x, float y, float width, float height) { } }
    public struct Bounds { public Bounds(Vector3 center, Vector3 size) { } }
    public struct Mathf
    {
        public const float PI = 3.14159274f;
        public static float Min(float a, float b) { return Math.Min(a, b); }
        public static int Min(int a, int b) { return Math.Min(a, b); }
        public static float Abs(float f) { return Math.Abs(f); }
        public static float Clamp(float value, float min, float max) { return Math.Min(Math.Max(value, min), max); }
        public static float Lerp(float a, float b, float t) { return a + (b - a) * t; }
        public static float Sqrt(float f) { return (float)Math.Sqrt(f); }
        public static float Atan2(float y, float x) { return 0; }
        public static float Repeat(float t, float length) { return 0; }
        public static int RoundToInt(float f) { return 0; }
    }
    public static class Random { public static float value { get; } public static int Range(int minInclusive, int maxExclusive) { return 0; } }
    public class Application { public static bool isPlaying { get; } }
    public class Time { public static float deltaTime { get; } }
    public class Debug { public static void Log(object message) { } public static void LogError(object message) { } }
    public static class JsonUtility { public static T FromJson<T>(string json) { return default(T); } }
    public sealed class QualitySettings : Object { public static ColorSpace activeColorSpace { get { return ColorSpace.Linear; } } }

    public sealed class GameObject : Object
    {
        public GameObject(string name) { }
        public Transform transform { get; }
        public T AddComponent<T>() where T : Component { return null; }
        public T GetComponent<T>() { return default(T); }
        public void SetActive(bool value) { }
        public void SendMessage(string methodName, object value) { }
    }
    public class Component : Object
    {
        public GameObject gameObject { get; }
        public Transform transform { get; }
        public T GetComponent<T>() { return default(T); }
    }
    public class Behaviour : Component { public bool enabled { get; set; } }
    public sealed class Light : Behaviour
    {
        public Color color { get; set; }
        public float intensity { get; set; }
        public float range { get; set; }
    }
    public class MonoBehaviour : Behaviour { }
    public class Transform : Component
    {
        public Vector3 position { get; set; }
        public Vector3 localScale { get; set; }
        public Vector3 lossyScale { get; }
        public Vector3 forward { get; set; }
        public Vector3 right { get; set; }
        public Vector3 TransformPoint(Vector3 position) { return position; }
        public Vector3 InverseTransformDirection(Vector3 direction) { return direction; }
    }
    public sealed class Camera : Behaviour
    {
        public static Camera main { get; }
        public bool orthographic { get; set; }
        public float orthographicSize { get; set; }
        public SceneManagement.Scene scene { get; set; }
        public CameraType cameraType { get; set; }
        public CameraClearFlags clearFlags { get; set; }
        public Color backgroundColor { get; set; }
        public RenderTexture targetTexture { get; set; }
        public void Render() { }
    }
    public class Renderer : Component
    {
        public bool enabled { get; set; }
        public Material sharedMaterial { get; set; }
        public void SetPropertyBlock(MaterialPropertyBlock properties) { }
    }
    public class MeshRenderer : Renderer { }
    public sealed class MeshFilter : Component { public Mesh sharedMesh { get; set; } }
    public sealed class Mesh : Object
    {
        public Vector3[] vertices { get; set; }
        public Vector2[] uv { get; set; }
        public int[] triangles { get; set; }
        public Bounds bounds { get; set; }
    }
    public class Material : Object
    {
        public Material(Material source) { }
        public bool HasProperty(string name) { return false; }
        public float GetFloat(string name) { return 0; }
        public void SetFloat(string name, float value) { }
    }
    public sealed class MaterialPropertyBlock
    {
        public void SetFloat(string name, float value) { }
        public void SetVector(string name, Vector4 value) { }
    }
    public class TextAsset : Object { public string text { get; } }
    public class Texture : Object { public int width { get; set; } public int height { get; set; } }
    public sealed class Texture2D : Texture
    {
        public Texture2D(int width, int height, TextureFormat textureFormat, bool mipChain) { }
        public void ReadPixels(Rect source, int destX, int destY) { }
        public Color[] GetPixels() { return null; }
    }
    public class RenderTexture : Texture
    {
        public static RenderTexture active { get; set; }
        public static RenderTexture GetTemporary(int width, int height, int depthBuffer, RenderTextureFormat format) { return null; }
        public static void ReleaseTemporary(RenderTexture temp) { }
    }
}

namespace UnityEngine.Events { public class UnityEvent { public void Invoke() { } } }

namespace UnityEngine.SceneManagement
{
    public struct Scene { }
    public class SceneManager { public static void MoveGameObjectToScene(GameObject go, Scene scene) { } }
}

// A player's build has none of these.
#if UNITY_EDITOR
namespace UnityEditor
{
    public sealed class MenuItem : Attribute { public MenuItem(string itemName) { } }
    public sealed class AssetDatabase
    {
        public static string GUIDToAssetPath(string guid) { return ""; }
        public static T LoadAssetAtPath<T>(string assetPath) where T : UnityEngine.Object { return null; }
    }
    public class AssetImporter : UnityEngine.Object { public static AssetImporter GetAtPath(string path) { return null; } }
    public enum TextureImporterType { Default, NormalMap, Sprite }
    public sealed class TextureImporter : AssetImporter
    {
        public TextureImporterType textureType { get; set; }
        public bool sRGBTexture { get; set; }
        public bool alphaIsTransparency { get; set; }
        public bool mipmapEnabled { get; set; }
        public UnityEngine.FilterMode filterMode { get; set; }
    }
    public sealed class ShaderUtil { public static bool allowAsyncCompilation { get; set; } }
    public sealed class PrefabUtility
    {
        public static UnityEngine.Object InstantiatePrefab(UnityEngine.Object asset, UnityEngine.SceneManagement.Scene destinationScene) { return null; }
    }
}

namespace UnityEditor.SceneManagement
{
    public sealed class EditorSceneManager : UnityEngine.SceneManagement.SceneManager
    {
        public static UnityEngine.SceneManagement.Scene NewPreviewScene() { return default(UnityEngine.SceneManagement.Scene); }
        public static bool ClosePreviewScene(UnityEngine.SceneManagement.Scene scene) { return true; }
    }
}
#endif
