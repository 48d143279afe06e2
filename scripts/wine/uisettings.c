/* Wine 8 lacks the class UISettings, which Qt asks for the accent colour before it shows a window. */
#include <windows.h>

/* The factory and the settings each have the six methods of IInspectable, and then their own. */
typedef struct { void **methods; } Object;

static HRESULT WINAPI query(Object *self, REFIID wanted, Object **found)
{
    *found = self;
    return S_OK;
}

static ULONG WINAPI count_references(Object *self) { return 1; }

static HRESULT WINAPI get_colour(Object *self, int kind, BYTE *argb)
{
    memcpy(argb, (BYTE[]){255, 0, 120, 215}, 4);
    return S_OK;
}

static Object settings = {(void *[]){query, count_references, count_references, 0, 0, 0, get_colour}};

static HRESULT WINAPI activate(Object *self, Object **made)
{
    *made = &settings;
    return S_OK;
}

static Object factory = {(void *[]){query, count_references, count_references, 0, 0, 0, activate}};

__declspec(dllexport) HRESULT WINAPI DllGetActivationFactory(void *name, Object **found)
{
    *found = &factory;
    return S_OK;
}
