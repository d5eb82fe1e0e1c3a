-- The two things that a safe store needs and `love.filesystem` lacks: replacing a file in one step, and locks.

local ffi = _G.require("ffi")

local system = {}

---@param isBusy boolean
---@param close? fun()
---@return tidewire.Lock
local function createLock(isBusy, close)
  return {
    IsBusy = function()
      return isBusy
    end,
    Close = function()
      if close then
        close()
        close = nil
      end
    end,
  }
end

if ffi.os ~= "Windows" then
  -- The names are our own, so that a game can declare the same functions in its own way.
  ffi.cdef([[
    void *tidewire_fopen(const char *path, const char *mode) __asm__("fopen");
    int tidewire_fileno(void *file) __asm__("fileno");
    int tidewire_fclose(void *file) __asm__("fclose");
    int tidewire_flock(int descriptor, int operation) __asm__("flock");
  ]])
  local LOCK_EX, LOCK_NB = 2, 4

  system.replace = os.rename

  ---@param path string
  ---@return tidewire.Lock?
  function system.lock(path)
    -- With "e", a program that the game starts does not inherit the lock.
    local file = ffi.C.tidewire_fopen(path, "ae")
    if file == nil then
      return nil
    end
    return createLock(ffi.C.tidewire_flock(ffi.C.tidewire_fileno(file), LOCK_EX + LOCK_NB) ~= 0, function()
      ffi.C.tidewire_fclose(file)
    end)
  end

  return system
end

ffi.cdef([[
  int __stdcall MultiByteToWideChar(unsigned page, unsigned long flags, const char *text, int size, wchar_t *wide, int room);
  int __stdcall MoveFileExW(const wchar_t *from, const wchar_t *to, unsigned long flags);
  void *__stdcall CreateFileW(const wchar_t *path, unsigned long access, unsigned long sharing, void *security,
    unsigned long disposition, unsigned long flags, void *model);
  int __stdcall CloseHandle(void *handle);
  unsigned long __stdcall GetLastError(void);
]])
local CP_UTF8, MOVEFILE_REPLACE_EXISTING, MOVEFILE_WRITE_THROUGH = 65001, 1, 8
local GENERIC_WRITE, OPEN_ALWAYS, ERROR_SHARING_VIOLATION = 0x40000000, 4, 32

---@param text string
---@return ffi.cdata*
local function toUtf16(text)
  local wide = ffi.new("wchar_t[?]", #text + 1)
  ffi.C.MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, #text + 1)
  return wide
end

---@param from string
---@param to string
---@return boolean
function system.replace(from, to)
  return ffi.C.MoveFileExW(toUtf16(from), toUtf16(to), MOVEFILE_REPLACE_EXISTING + MOVEFILE_WRITE_THROUGH)
    ~= 0
end

---A file that is opened without sharing is a lock.
---@param path string
---@return tidewire.Lock?
function system.lock(path)
  local getLastError = ffi.C.GetLastError
  local handle = ffi.C.CreateFileW(toUtf16(path), GENERIC_WRITE, 0, nil, OPEN_ALWAYS, 0, nil)
  if ffi.cast("intptr_t", handle) == -1 then
    return getLastError() == ERROR_SHARING_VIOLATION and createLock(true) or nil
  end
  return createLock(false, function()
    ffi.C.CloseHandle(handle)
  end)
end

return system
