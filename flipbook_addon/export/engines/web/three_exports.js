// A mesh of the effect's real size, which faces the camera and keeps its own time.
export async function createFlipbook({ lit = @starts_lit@, soft, ...options } = {}) {
  return cardWith(await loadFlipbook({ lit, soft }), options);
}

// Many particles in one draw call. They are born together, and end.
export async function createBurst({ lit = @starts_lit@, soft, ...options } = {}) {
  return systemWith(await loadFlipbook({ lit, soft, isCrowd: true }), { ...systems.burst, ...options });
}

// The same, but they go on being born until stop() is called.
export async function createStream({ lit = @starts_lit@, soft, ...options } = {}) {
  return systemWith(await loadFlipbook({ lit, soft, isCrowd: true }), { ...systems.stream, ...options });
}
