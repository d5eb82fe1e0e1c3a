-- What a host gives the client. docs/embedding.md says what each primitive must do.

---@class tidewire.Lock
---@field IsBusy fun(self): boolean
---@field Close fun(self)

---@class tidewire.Primitives
---@field Now fun(): number
---@field UnixTime fun(): number
---@field Connect fun(address: string, isSecure: boolean): tidewire.Stream
---@field ReadFile fun(path: string): string?
---@field WriteFile fun(path: string, bytes: string): tidewire.Stream
---@field Download fun(url: string, from: integer): tidewire.Stream
---@field RemoveFile fun(path: string)
---@field ListFolder fun(path: string): string[]
---@field Sha256 fun(bytes: string): string
---@field Gunzip fun(bytes: string, size: integer): tidewire.Stream
---@field Verify? fun(key: string, signature: string, bytes: string): boolean
---@field Lock? fun(path: string): tidewire.Lock?
---@field Digest? fun(bytes: string): tidewire.Stream

local NEEDED = {
  always = "Now UnixTime Connect ReadFile",
  updates = "WriteFile Download RemoveFile ListFolder Sha256 Gunzip",
}

---Raises an error that names each missing primitive.
---@param primitives tidewire.Primitives
---@param use "always"|"updates"
return function(primitives, use)
  local missing = {}
  for name in NEEDED[use]:gmatch("%S+") do
    missing[#missing + 1] = not primitives[name] and name or nil
  end
  if missing[1] then
    local reason = use == "updates" and ", since this package takes updates" or ""
    error(
      ("the host owes the primitive%s %s%s"):format(
        missing[2] and "s" or "",
        table.concat(missing, ", "),
        reason
      ),
      0
    )
  end
end
