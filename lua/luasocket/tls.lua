-- TLS through LuaSec. That checks a certificate's chain but not its names, so those are checked here.

---Where Debian, Fedora, and macOS and the BSDs keep the certificates that they trust.
local SYSTEM_CERTIFICATES =
  { "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem" }
local SUBJECT_ALT_NAME = "2.5.29.17"

---@return string?
local function findSystemCertificates()
  for _, path in ipairs(SYSTEM_CERTIFICATES) do
    local file = io.open(path)
    if file then
      file:close()
      return path
    end
  end
end

---As RFC 9525 has it: only the alternative names count, and a wildcard is one whole label at the left.
---@param certificate userdata
---@param host string
---@param isAddress boolean
---@return boolean
local function isIssuedTo(certificate, host, isAddress)
  local names = certificate:extensions()[SUBJECT_ALT_NAME] or {}
  local wildcard = not isAddress and host:gsub("^[^.]+(%.[^.]+%..+)$", "*%1")
  for _, name in ipairs(names[isAddress and "iPAddress" or "dNSName"] or {}) do
    if name:lower() == host or name:lower() == wildcard then
      return true
    end
  end
  return false
end

---@param certificates? string
---@return table? ssl
---@return userdata|string contextOrProblem
local function loadLuaSec(certificates)
  local hasLuaSec, ssl = pcall(_G.require, "ssl")
  if not hasLuaSec then
    return nil, "TLS needs LuaSec, which this Lua does not have"
  end
  certificates = certificates or findSystemCertificates()
  if not certificates then
    return nil, "TLS needs a file of the certificates to trust, and this system has none"
  end
  local context, problem = ssl.newcontext({
    mode = "client",
    protocol = "any",
    options = { "no_sslv3", "no_tlsv1", "no_tlsv1_1" },
    verify = "peer",
    cafile = certificates,
  })
  if not context then
    return nil, ("the certificates in %s cannot be used: %s"):format(certificates, problem)
  end
  return ssl, context
end

---@param certificates? string
---@return tidewire.Tls
return function(certificates)
  -- Reading a system's certificates takes longer than a frame, so it is done now and not at the first connection.
  local ssl, context = loadLuaSec(certificates)

  ---@class tidewire.Tls
  ---@field problem? string Why there can be no TLS.
  local tls = { problem = not ssl and context or nil }

  ---Yields until the server has proved its name, and raises an error if it does not.
  ---@param owner { socket: userdata } Its socket is replaced.
  ---@param host string
  function tls.shakeHands(owner, host)
    local isAddress = host:find("^[%d.]+$") ~= nil or host:find(":") ~= nil
    -- LuaSec and LuaSocket write an IPv6 address in the same way, which a URL may not.
    host = isAddress and owner.socket:getpeername() or host:lower():gsub("%.$", "")
    local secured = assert(ssl.wrap(owner.socket, context))
    owner.socket = secured
    secured:settimeout(0)
    if not isAddress then
      secured:sni(host)
    end
    local isDone, problem = secured:dohandshake()
    while not isDone do
      if problem ~= "wantread" and problem ~= "wantwrite" then
        error("TLS failed: " .. tostring(problem), 0)
      end
      coroutine.yield()
      isDone, problem = secured:dohandshake()
    end
    local certificate = secured:getpeercertificate()
    if not certificate or not isIssuedTo(certificate, host, isAddress) then
      error("the server's certificate is not for " .. host, 0)
    end
  end

  return tls
end
